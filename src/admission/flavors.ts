// Chooses flavors for a workload.
import type { Entry } from './entry.ts';
import type { Flavor, Queue } from './forest.ts';
import type { PodsToPlace, Reservation } from './model.ts';
import { Misfit, type Plan } from './plan.ts';
import { reachOf } from './preemption/rights.ts';
import { type Bid, findVictims, NOTHING_PLACED, type Room, roomToCome } from './preemption/victims.ts';
import { type Account, charge } from './quota.ts';
import { isSameObstacle, type Obstacle } from './reasons.ts';
import { type Member, objectionTo, type Slot, slotsOf, uncovered } from './slots.ts';
import type { World } from './world.ts';

export interface Terms {
  /** Whether it may take new victims. */
  evict: boolean;
  /** It must have the flavors that it has here. */
  like?: Reservation;
}

/** Best first. */
const MODE = { fits: 0, reclaims: 1, preempts: 2 } as const;

/** A plan up to some slot, and how the flavor for that slot came out. */
interface Option {
  plan: Plan;
  mode: number;
  height: number;
}

/** Earlier choices are revised only so often, since the combinations grow without bound. */
const MAX_REVISIONS = 64;

/** A plan for all the pods, or else for as many as can start. */
export function planFor(world: World, queue: Queue, entry: Entry): Plan | Misfit {
  const { podSets } = entry.demand;
  const elastic = podSets.find(({ count, minCount = count }) => minCount < count);
  const planWith = (reduced?: number): Plan | Misfit => {
    const members = podSets.map((podSet) => ({
      podSet,
      count: podSet === elastic ? (reduced ?? podSet.count) : podSet.count,
    }));
    return assignFlavors(world, queue, entry, members, { evict: true });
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
  const misfit = new Misfit();
  if (!world.config.resources.ignoreUndeclared) misfit.obstacles = uncovered(queue, members);
  if (misfit.obstacles.length > 0) return misfit;
  const empty: Plan = {
    entry,
    demand: entry.demand,
    queue,
    usage: new Map(),
    sets: [],
    victims: [],
    placed: NOTHING_PLACED,
    members,
    choices: [],
    immediate: true,
    height: 0,
  };
  return new Search(world, empty, terms).run();
}

/** Fills the slots in order, and goes back when an earlier choice leaves a later slot nothing. */
class Search {
  readonly #world: World;
  readonly #empty: Plan;
  readonly #terms: Terms;
  readonly #slots: readonly Slot[];
  #misfit = new Misfit();
  #deepest = 0;
  #revisions = 0;
  #givenUp = false;

  constructor(world: World, empty: Plan, terms: Terms) {
    this.#world = world;
    this.#empty = empty;
    this.#terms = terms;
    this.#slots = slotsOf(empty.queue, empty.members);
  }

  run(): Plan | Misfit {
    return this.#complete(this.#empty) ?? this.#misfit;
  }

  #complete(plan: Plan): Plan | undefined {
    const depth = plan.choices.length;
    const slot = this.#slots[depth];
    if (!slot) return plan;
    const isFirstVisit = depth > this.#deepest;
    if (isFirstVisit) [this.#deepest, this.#misfit.obstacles] = [depth, []];

    let hadOption = false;
    for (const option of this.#options(plan, slot)) {
      hadOption = true;
      const whole = this.#complete(option);
      if (whole || this.#givenUp) return whole;
      if (++this.#revisions > MAX_REVISIONS) return this.#giveUp();
    }
    if (isFirstVisit && !hadOption) this.#tryAlone(slot);
    return undefined;
  }

  /** A slot that fails with nothing before it fails after any choices, and that is then all there is to wait for. */
  #tryAlone(slot: Slot): void {
    const together = this.#misfit;
    this.#misfit = new Misfit();
    this.#givenUp = this.#options(this.#empty, slot).next().done === true;
    if (!this.#givenUp) this.#misfit = together;
  }

  #giveUp(): undefined {
    this.#givenUp = true;
    for (const account of this.#empty.queue.accounts) this.#misfit.watches.add(account);
    return undefined;
  }

  /** In the order that the ClusterQueue's fungibility prefers. */
  *#options(plan: Plan, slot: Slot): Generator<Plan> {
    const { stopsAtBorrowing, stopsAtPreemption, avoidsBorrowing } = plan.queue.spec;
    const postponed: Option[] = [];
    for (const flavor of slot.group.flavors) {
      const option = this.#option(plan, slot, flavor);
      if (!option) continue;
      const stops =
        (option.mode === MODE.fits || stopsAtPreemption) && (option.height === 0 || stopsAtBorrowing);
      if (stops) yield option.plan;
      else postponed.push(option);
    }
    postponed.sort(
      (a, b) => (avoidsBorrowing && a.height - b.height) || a.mode - b.mode || a.height - b.height,
    );
    for (const option of postponed) yield option.plan;
  }

  #option(before: Plan, slot: Slot, flavor: Flavor): Option | undefined {
    const { entry, demand, queue, members } = before;
    if (this.#terms.like && !hasFlavor(this.#terms.like, slot, flavor)) return undefined;
    const objection =
      objectionTo(this.#world.placer, queue, slot, flavor) ?? secondTopology(before, slot, flavor);
    if (objection) return this.#note(objection);

    const own = new Map<Account, bigint>();
    for (const [resource, amount] of slot.amounts) {
      const account = queue.account(flavor.name, resource);
      if (amount > 0n) own.set(account, (before.usage.get(account) ?? 0n) + amount);
    }
    const hasQuota = this.#hasQuota(own, slot);
    if (!hasQuota && !this.#isWithinReach(own)) return undefined;

    const usage = before.usage.size === 0 ? own : new Map([...before.usage, ...own]);
    const sets = flavor.hasTopology ? [...before.sets, ...podsOf(slot, flavor)] : before.sets;
    const bid = { entry, queue, usage, sets };
    const now = hasQuota && before.immediate ? this.#roomNow(bid, before) : undefined;
    const room = now ?? this.#roomLater(bid);
    if (!room) return undefined;

    const { victims, placed } = room;
    for (const { stake } of victims) charge(stake.queue, stake.usage, 'planned', -1n);
    const height = heightOf(own);
    const overall = usage === own ? height : heightOf(usage);
    for (const { stake } of victims) charge(stake.queue, stake.usage, 'planned', 1n);

    const fits = now !== undefined || (hasQuota && !flavor.hasTopology);
    const atHome = victims.some(({ stake }) => stake.queue === queue && !stake.entry.leaving);
    const choices = [...before.choices, { slot, flavor }];
    return {
      plan: {
        entry,
        demand,
        queue,
        usage,
        sets,
        victims,
        placed,
        members,
        choices,
        immediate: !!now,
        height: overall,
      },
      mode: fits ? MODE.fits : atHome ? MODE.preempts : MODE.reclaims,
      height,
    };
  }

  #hasQuota(own: Map<Account, bigint>, slot: Slot): boolean {
    let enough = true;
    for (const [account, amount] of own) {
      if (amount <= account.free) continue;
      enough = false;
      const { flavor, resource } = account;
      const kind = amount > account.available() ? 'OverCapacity' : 'Quota';
      this.#note({ kind, podSet: slot.members[0]?.podSet.name ?? '', flavor, resource });
    }
    return enough;
  }

  /** If not, it waits for the resource that it is furthest from having. */
  #isWithinReach(own: Map<Account, bigint>): boolean {
    const { queue, entry } = this.#empty;
    let worst: { account: Account; amount: bigint; part: number } | undefined;
    for (const [account, amount] of own) {
      if (amount > account.available()) return false;
      const reach = reachOf(this.#world, queue, account, entry.demand);
      const part = Number(reach) / Number(amount);
      if (amount > reach && (!worst || part < worst.part)) worst = { account, amount, part };
    }
    if (worst) this.#misfit.need(worst.account, worst.amount);
    return !worst;
  }

  #roomNow({ sets }: Bid, before: Plan): Room | undefined {
    if (sets === before.sets) return before;
    const result = this.#world.placer.place(sets, NOBODY);
    if ('placed' in result) return { victims: [], placed: result.placed };
    const flavor = sets.find(({ podSet }) => podSet.name === result.podSet)?.flavor.metadata?.name ?? '';
    return this.#note({ kind: 'Nodes', podSet: result.podSet, flavor, why: result.why });
  }

  #roomLater(bid: Bid): Room | undefined {
    const { preempts } = bid.queue;
    let room = preempts ? roomToCome(this.#world, bid) : undefined;
    if (preempts && this.#terms.evict) room ??= findVictims(this.#world, bid);
    if (room) return room;
    if (bid.sets.length > 0) this.#misfit.needsNodes = true;
    if (preempts) for (const account of bid.usage.keys()) this.#misfit.watches.add(account);
    return undefined;
  }

  /** Only what stopped the furthest slot is told, since the others did find flavors. */
  #note(obstacle: Obstacle): undefined {
    const { obstacles } = this.#misfit;
    const isFurthest = this.#slots[this.#deepest]?.members.some(
      ({ podSet }) => podSet.name === obstacle.podSet,
    );
    if (
      (isFurthest || obstacle.kind === 'Nodes') &&
      !obstacles.some((each) => isSameObstacle(obstacle, each))
    ) {
      obstacles.push(obstacle);
    }
    return undefined;
  }
}

const NOBODY: ReadonlySet<string> = new Set();

function heightOf(usage: ReadonlyMap<Account, bigint>): number {
  let height = 0;
  for (const [account, amount] of usage) height = Math.max(height, account.heightFor(amount));
  return height;
}

function podsOf({ members }: Slot, { object: flavor }: Flavor): PodsToPlace[] {
  return members.map((member) => ({ ...member, flavor }));
}

function secondTopology({ sets }: Plan, { members }: Slot, flavor: Flavor): Obstacle | undefined {
  const placed = flavor.hasTopology && sets.find(({ podSet }) => podSet === members[0]?.podSet);
  if (!placed) return undefined;
  const why = 'its pods would have a second flavor with a topology';
  return { kind: 'Topology', podSet: placed.podSet.name, flavor: flavor.name, why };
}

function hasFlavor({ podSets }: Reservation, { members, amounts }: Slot, flavor: Flavor): boolean {
  return podSets.some(
    ({ name, flavors }) =>
      members.some(({ podSet }) => podSet.name === name) &&
      [...amounts.keys()].some((resource) => flavors.get(resource) === flavor.name),
  );
}
