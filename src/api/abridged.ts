/** The first few, and then one that says how many more there are. */
export function abridged<T>(items: readonly T[], most: number, more: (text: string) => T): T[] {
  const rest = items.length - most;
  return rest > 0 ? [...items.slice(0, most), more(`and ${rest} more`)] : [...items];
}
