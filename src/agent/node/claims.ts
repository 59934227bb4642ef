/** One set of keys on a Node, some of which are the agent's. */
export interface Claim {
  present: ReadonlyMap<string, string>;
  owned: Iterable<string>;
  wanted: ReadonlyMap<string, string>;
  /** The wanted keys whose value gives way to any that is present. */
  held?: readonly string[];
  /** Whether a key that is owned and not wanted must stay nevertheless. */
  keeps: (key: string) => boolean;
  /** Whether to take over a wanted key that someone else set. */
  overwrite: boolean;
}

export interface Settlement {
  /** Null removes a key. */
  changes: Map<string, string | null>;
  owned: string[];
  /** Keys that someone else set first, to another value. They stay as they are. */
  conflicts: string[];
}

/** Only a key that is owned is ever removed. */
export function settle({ present, owned: ownedBefore, wanted, held, keeps, overwrite }: Claim): Settlement {
  const owned = new Set(ownedBefore);
  const yielding = new Set(held);
  const changes = new Map<string, string | null>();
  const conflicts = [];
  for (const key of owned) {
    if (wanted.has(key) || keeps(key)) continue;
    owned.delete(key);
    if (present.has(key)) changes.set(key, null);
  }
  for (const [key, value] of wanted) {
    const differs = present.get(key) !== value;
    if (differs && present.has(key) && yielding.has(key)) continue;
    if (overwrite || owned.has(key) || !present.has(key)) {
      owned.add(key);
      if (differs) changes.set(key, value);
    } else if (differs) {
      conflicts.push(key);
    }
  }
  return { changes, owned: [...owned], conflicts };
}
