// Set as a program starts. The size of the young heap can only be given on the command line.

/** The agent mostly idles, and the optimising compilers would cost it 7 MiB. */
export const AGENT_V8_FLAGS = ['--no-turbofan', '--no-maglev'];

/** Left to itself, V8 lets the heap grow to four times what is in use before it collects. */
export const TIGHT_HEAP = '--heap-growing-percent=25';

export const COORDINATOR_V8_FLAGS = [
  TIGHT_HEAP,
  // Its work is spread thinly over much code, where these two cost more CPU than they save.
  '--no-turbo-inlining',
  '--no-parallel-scavenge',
];
