import type { Condition } from './common.ts';

/** To the second, as the API server keeps times. */
export function timeText(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, 'Z');
}

/** Stamps the wanted conditions. Each keeps its time for as long as it keeps its status. */
export function withTransitionTimes(
  wanted: readonly Condition[],
  stored: readonly Condition[],
  now: Date,
): Condition[] {
  const time = timeText(now.getTime());
  return wanted.map((condition) => {
    const same = stored.find(({ type, status }) => type === condition.type && status === condition.status);
    return { ...condition, lastTransitionTime: same?.lastTransitionTime ?? time };
  });
}
