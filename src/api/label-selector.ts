import type { LabelSelector } from './common.ts';

/** An absent or empty selector selects everything. */
export function selects(
  { matchLabels = {}, matchExpressions = [] }: LabelSelector = {},
  labels: Readonly<Record<string, string>>,
): boolean {
  const valueOf = (key: string): string | undefined => (Object.hasOwn(labels, key) ? labels[key] : undefined);
  return (
    Object.entries(matchLabels).every(([key, value]) => valueOf(key) === value) &&
    matchExpressions.every(({ key, operator, values = [] }) => {
      const value = valueOf(key);
      const found = value !== undefined && (operator.endsWith('In') ? values.includes(value) : true);
      return found === (operator === 'In' || operator === 'Exists');
    })
  );
}
