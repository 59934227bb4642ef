import type { Progress } from './progress.ts';

/** The type of a job's condition, and what it means for the Workload once it is true. */
export type Ending = readonly [type: string, reason: 'Succeeded' | 'Failed'];

interface Conditioned {
  status?: { conditions?: readonly { type: string; status: string; message?: string }[] };
}

export function finishedBy({ status }: Conditioned, endings: readonly Ending[]): Progress['finished'] {
  for (const [type, reason] of endings) {
    const found = status?.conditions?.find((each) => each.type === type && each.status === 'True');
    if (found) return { reason, message: found.message ?? '' };
  }
  return undefined;
}
