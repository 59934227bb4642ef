import { WRAPPER_HOOK } from './queue-appwrappers.ts';
import type { QueueHook } from './queue-hook.ts';
import { JOB_HOOKS } from './queue-jobs.ts';
import { KIND_HOOKS } from './queue-kind-hooks.ts';
import { POD_HOOKS } from './queue-pod-hooks.ts';

/**
 * Every call costs the API server more than the write itself, and fails while no coordinator runs. So a trigger
 * should be false whenever the reviewer would surely have nothing to change or to say.
 */
export const QUEUE_HOOKS: readonly QueueHook[] = [...KIND_HOOKS, ...JOB_HOOKS, ...POD_HOOKS, WRAPPER_HOOK];
