import type { Condition } from './common.ts';

/** Stamps the wanted conditions. Each keeps its time for as long as it keeps its status. */
export function withTransitionTimes(
  wanted: readonly Condition[],
  stored: readonly Condition[],
  now: Date,
): Condition[] {
  const time = now.toISOString().replace(/\.\d+Z$/, 'Z');
  return wanted.map((condition) => {
    const same = stored.find(({ type, status }) => type === condition.type && status === condition.status);
    return { ...condition, lastTransitionTime: same?.lastTransitionTime ?? time };
  });
}
