// The search for a workload's flavors.
import type { Obstacle } from '../reasons.ts';
import type { Entry } from './entry.ts';
import type { Queue } from './forest.ts';
import { COST, type Deferred, type Option, Options, type Terms } from './options.ts';
import { emptyPlan, Misfit, type Plan } from './plan.ts';
import { type Member, type Slot, slotsOf, uncovered } from './slots.ts';
import type { World } from './world.ts';

/** Earlier choices are revised only so often, since the combinations grow without bound. */
const MAX_REVISIONS = 64;

/** A plan for all the pods, or else for as many as can start. */
export function planFor(
  world: World,
  queue: Queue,
  entry: Entry,
  spared?: ReadonlySet<Queue>,
): Plan | Misfit {
  const { podSets } = entry.demand;
  const elastic = podSets.find(({ count, minCount = count }) => minCount < count);
  const planWith = (reduced?: number): Plan | Misfit => {
    const members = podSets.map((podSet) => ({
      podSet,
      count: podSet === elastic ? (reduced ?? podSet.count) : podSet.count,
    }));
    return assignFlavors(world, queue, entry, members, { evict: true, spared });
  };
  const whole = planWith();
  if (!(whole instanceof Misfit) || elastic?.minCount === undefined) return whole;

  let [possible, impossible] = [elastic.minCount, elastic.count];
  let best = planWith(possible);
  while (!(best instanceof Misfit) && impossible - possible > 1) {
    const middle = Math.floor((possible + impossible) / 2);
    const plan = planWith(middle);
    if (plan instanceof Misfit) impossible = middle;
    else [best, possible] = [plan, middle];
  }
  return best;
}

export function assignFlavors(
  world: World,
  queue: Queue,
  entry: Entry,
  members: readonly Member[],
  terms: Terms,
): Plan | Misfit {
  const obstacles = world.config.resources.ignoreUndeclared ? [] : uncovered(queue, members);
  if (obstacles.length > 0) return new Misfit(obstacles);
  try {
    return new Search(world, emptyPlan(queue, entry, members, world.ledger.version), terms).run();
  } catch (error) {
    // The API server does not check a Workload's pod template, and one bad template must not stop the others.
    return Misfit.because({ kind: 'Malformed', why: (error as Error).message });
  }
}

/** Fills the slots in order, and goes back when an earlier choice leaves a later slot nothing. */
class Search {
  readonly #empty: Plan;
  readonly #slots: readonly Slot[];
  readonly #options: Options;
  #deepest = 0;
  /** What the slots before the furthest lacked. That is the reason if it lacks nothing, and they get no victims with it. */
  readonly #earlier: Obstacle[] = [];
  #revisions = 0;
  #givenUp = false;

  constructor(world: World, empty: Plan, terms: Terms) {
    this.#empty = empty;
    this.#slots = slotsOf(empty.queue, empty.members);
    this.#options = new Options(world, terms);
  }

  run(): Plan | Misfit {
    const plan = this.#complete(this.#empty);
    const { misfit } = this.#options;
    if (misfit.obstacles.length === 0) misfit.obstacles = this.#earlier;
    return plan ?? misfit;
  }

  #complete(plan: Plan): Plan | undefined {
    const depth = plan.choices.length;
    const slot = this.#slots[depth];
    if (!slot) return plan;
    // Only what stopped the furthest slot is told, since those before it did find flavors.
    const isFirstVisit = depth > this.#deepest;
    if (isFirstVisit) {
      this.#deepest = depth;
      this.#earlier.push(...this.#options.misfit.obstacles.splice(0));
    }

    let hadOption = false;
    for (const option of this.#preferred(plan, slot, () => depth === this.#deepest)) {
      hadOption = true;
      const whole = this.#complete(option);
      if (whole || this.#givenUp) return whole;
      if (++this.#revisions > MAX_REVISIONS) return this.#giveUp();
    }
    if (isFirstVisit && !hadOption) this.#tryAlone(slot);
    return undefined;
  }

  /**
   * A slot that fails with nothing before it fails after any choices, and is then all there is to wait for. Not so
   * if it lacked only victims: what other slots are short of can make more workloads its candidates.
   */
  #tryAlone(slot: Slot): void {
    const together = this.#options.misfit;
    this.#options.misfit = new Misfit();
    const fails = this.#preferred(this.#empty, slot, () => true).next().done === true;
    this.#givenUp = fails && this.#options.misfit.watches.size === 0;
    if (!this.#givenUp) this.#options.misfit = together;
  }

  #giveUp(): undefined {
    this.#givenUp = true;
    for (const account of this.#empty.queue.accounts) this.#options.misfit.watches.add(account);
    return undefined;
  }

  /** The slot's flavors, in the order that the ClusterQueue's fungibility asks for. */
  *#preferred(plan: Plan, slot: Slot, isTold: () => boolean): Generator<Plan> {
    const { stopsAtBorrowing, stopsAtPreemption, avoidsBorrowing } = plan.queue.spec;
    const postponed: Option[] = [];
    const deferred: Deferred[] = [];
    for (const flavor of slot.group.flavors) {
      const judged = this.#options.judge(plan, slot, flavor, isTold());
      const option = typeof judged === 'function' && stopsAtPreemption ? judged() : judged;
      if (typeof option === 'function') deferred.push(option);
      else if (option && (option.height === 0 || stopsAtBorrowing)) yield option.plan;
      else if (option) postponed.push(option);
    }
    const compare = (a: Option, b: Option): number =>
      (avoidsBorrowing && a.height - b.height) || a.cost - b.cost || a.height - b.height;
    if (!avoidsBorrowing) for (const option of postponed.splice(0).sort(compare)) yield option.plan;
    for (const search of deferred) {
      const option = search();
      if (option?.cost === COST.reclaims && option.height === 0) yield option.plan;
      else if (option) postponed.push(option);
    }
    for (const option of postponed.sort(compare)) yield option.plan;
  }
}
