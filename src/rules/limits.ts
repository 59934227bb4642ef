export const MAX_RULES = 1000;
export const MAX_BRANCHES = 256;
/** The labels, annotations, taints, resources and vars of one rule, with those from its templates. */
export const MAX_RULE_ENTRIES = 1024;
/** The RE2 instructions of all the patterns in one rule, and in one object. */
export const MAX_RULE_PATTERN_SIZE = 20_000;
export const MAX_OBJECT_PATTERN_SIZE = 200_000;

/** A lookup or a comparison is 10 steps, and other work is priced to match. */
export const MAX_RULE_STEPS = 10_000_000;
export const MAX_NODE_STEPS = 50_000_000;

/** Makes one rule fail. */
export class RuleError extends Error {
  override name = 'RuleError';
}

/** Counts work rather than time, so that a busy node decides as an idle one does. */
export class Budget {
  #total = 0;
  #ofRule = 0;

  get exhausted(): boolean {
    return this.#total > MAX_NODE_STEPS;
  }

  startRule(): void {
    this.#ofRule = 0;
  }

  /** Call it before doing the work. */
  spend(steps: number): void {
    if (this.#ofRule + steps > MAX_RULE_STEPS) {
      throw new RuleError(`it needs more than the limit of ${MAX_RULE_STEPS} steps for one rule`);
    }
    this.#ofRule += steps;
    this.#total += steps;
  }

  /** For work that has been done. The next `spend` fails if it was too much. */
  spent(steps: number): void {
    this.#ofRule += steps;
    this.#total += steps;
  }
}
