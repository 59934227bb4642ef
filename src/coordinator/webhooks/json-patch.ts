export type Operation =
  { op: 'add' | 'replace'; path: string; value: unknown } | { op: 'remove'; path: string };

/** The JSON patch that turns one value into the other. It names only what differs, so all else stays as it was sent. */
export function patchBetween(before: unknown, after: unknown, path = ''): Operation[] {
  if (before === after) return [];
  if (before === undefined) return [{ op: 'add', path, value: after }];
  if (after === undefined) return [{ op: 'remove', path }];
  if (!isCollection(before) || !isCollection(after) || Array.isArray(before) !== Array.isArray(after)) {
    return [{ op: 'replace', path, value: after }];
  }
  const [old, current] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  // A list shrinks from its end, since removing an item renumbers those after it.
  const gone = [...old.keys()].filter((key) => !current.has(key)).reverse();
  return [...gone, ...current.keys()].flatMap((key) =>
    patchBetween(
      old.get(key),
      current.get(key),
      `${path}/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`,
    ),
  );
}

function isCollection(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}
