// For objects and files as users write them.
import * as z from 'zod';

/** Kubernetes takes a field that is null for one that is absent. */
export function withoutNulls<T>(value: T): T {
  return JSON.parse(JSON.stringify(value, (_, item: unknown) => item ?? undefined)) as T;
}

export function withoutUndefined<T extends object>(fields: T): T {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as T;
}

/** Each starts with the path of its field, below `root`. */
export function faultsIn({ issues }: z.ZodError, root = ''): string[] {
  const fault = (path: readonly PropertyKey[], message: string): string => {
    const inner = z.core.toDotPath(path);
    const whole = root && /^[^[]/.test(inner) ? `${root}.${inner}` : root + inner;
    return whole ? `${whole}: ${message}` : message;
  };
  return issues.flatMap((issue) => {
    if (issue.code === 'unrecognized_keys')
      return issue.keys.map((key) => fault([...issue.path, key], 'is not a known field'));
    return fault(
      issue.path,
      issue.code === 'invalid_key' ? `the key ${issue.issues[0]?.message}` : issue.message,
    );
  });
}
