export const MAX_RULES = 1000;
export const MAX_BRANCHES = 256;
/** The labels, annotations, taints, resources and vars of one rule, with those from its templates. */
export const MAX_RULE_ENTRIES = 1024;
/** The RE2 instructions of all the patterns in one rule, and in one object. */
export const MAX_RULE_PATTERN_SIZE = 20_000;
export const MAX_OBJECT_PATTERN_SIZE = 200_000;

/** A lookup costs the same, and other work is priced to match. */
export const STEPS_PER_COMPARISON = 10;
export const MAX_RULE_STEPS = 10_000_000;
export const MAX_NODE_STEPS = 50_000_000;

/** Makes one rule fail. */
export class RuleError extends Error {
  override name = 'RuleError';
}

/** Leaves one rule undecided. */
export class OutOfSteps extends Error {
  override name = 'OutOfSteps';
}

/**
 * Counts work rather than time, so that a busy node decides as an idle one does. Half of the node's steps are
 * set aside for its objects in equal shares, and the rest go to whichever needs them first.
 */
export class Budget {
  readonly #share: number;
  #objectsLeft: number;
  #total = 0;
  // The totals at which the current object and rule must stop.
  #objectEnd = MAX_NODE_STEPS;
  #ruleEnd = MAX_RULE_STEPS;

  constructor(objects = 1) {
    this.#objectsLeft = objects;
    this.#share = MAX_NODE_STEPS / 2 / objects;
  }

  /** What the current rule may still spend. */
  get left(): number {
    return Math.min(this.#objectEnd, this.#ruleEnd) - this.#total;
  }

  startObject(): void {
    const unreserved = MAX_NODE_STEPS - this.#share * --this.#objectsLeft;
    // Work that is paid for afterwards can overdraw. That costs others nothing, until it adds up to too much.
    this.#objectEnd = Math.min(Math.max(unreserved, this.#total + this.#share), 1.5 * MAX_NODE_STEPS);
  }

  startRule(): void {
    this.#ruleEnd = this.#total + MAX_RULE_STEPS;
  }

  /** Call it before doing the work. */
  spend(steps: number): void {
    if (steps > this.left) throw this.shortfall();
    this.#total += steps;
  }

  /** For work that has been done. The next `spend` fails if it was too much. */
  spent(steps: number): void {
    this.#total += steps;
  }

  shortfall(): OutOfSteps {
    return new OutOfSteps(
      this.#ruleEnd <= this.#objectEnd
        ? `it needs more than the limit of ${MAX_RULE_STEPS} steps for one rule`
        : `its object has used up its share of the node's ${MAX_NODE_STEPS} steps`,
    );
  }
}
