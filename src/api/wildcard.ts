/** Whether a text fits a pattern in which `*` stands for any run of characters, and all else for itself. */
export function fits(pattern: string, text: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined) return text === pattern;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const part of rest) {
    const start = text.indexOf(part, position);
    if (start < 0) return false;
    position = start + part.length;
  }
  return text.slice(position).endsWith(last);
}

/** As `fits`, but no `*` crosses a `/`. If the path is a pattern too, whether all that fits it fits the other. */
export function fitsPath(pattern: string, path: string): boolean {
  const [wanted, parts] = [pattern.split('/'), path.split('/')];
  return wanted.length === parts.length && wanted.every((part, index) => fits(part, parts[index] ?? ''));
}
