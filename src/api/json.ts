/** Whether two values would be the same once stored: neither the order of keys nor an undefined field counts. */
export function isSameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return false;
  if (Array.isArray(a) !== Array.isArray(b)) return false;
  const [left, right] = [a, b] as [Record<string, unknown>, Record<string, unknown>];
  return (
    Object.keys(left).every((key) =>
      isSameJson(left[key], Object.hasOwn(right, key) ? right[key] : undefined),
    ) && Object.keys(right).every((key) => Object.hasOwn(left, key) || right[key] === undefined)
  );
}
