import type { ResourceFlavor } from '../../api/kueue/kinds.ts';
import type { Gauge, Placement, Placer, PodSetDemand, PodsToPlace, Unplaced } from '../model.ts';
import { labelOf } from '../node-fit.ts';
import { asListed, type HeldPods, HOSTNAME, isFitted } from './hosts.ts';
import { Ledger } from './ledger.ts';
import { mustFit } from './must-fit.ts';
import { asksForTopology, isConfined, type Shape, shapeOf, unitAt } from './shape.ts';
import { pooled, Tally } from './tally.ts';
import { type Spot, Tree } from './tree.ts';
import { groupsOf, Trial } from './trial.ts';

interface Topology {
  levels: readonly string[];
  tree?: Tree;
  /** The ledger's, when the tree was built. */
  layout?: number;
}

export class TopologyPlacer implements Placer {
  readonly ledger = new Ledger();
  /** Whether the ledger has been told of every node and pod. Until then nothing fits. */
  whole = false;
  readonly #topologies = new Map<string, Topology>();
  /** What a flavor that must fit has in place of a Topology. */
  readonly #singleNodes: Topology = { levels: [HOSTNAME] };
  readonly #onOccupy: (uid: string) => void;

  constructor(onOccupy: (uid: string) => void = () => {}) {
    this.#onOccupy = onOccupy;
  }

  setTopology(name: string, levels: readonly string[] | undefined): void {
    if (levels) this.#topologies.set(name, { levels });
    else this.#topologies.delete(name);
  }

  hasTopology(name: string): boolean {
    return this.#topologies.has(name);
  }

  objection(podSet: PodSetDemand, flavor: ResourceFlavor, implied: boolean): string | undefined {
    const asks = asksForTopology(podSet.topologyRequest);
    if (!flavor.spec?.topologyName) {
      if (!asks) return undefined;
      if (!mustFit(flavor)) return 'the pods ask for a topology, and the flavor has none';
      if (podSet.unpinned && isConfined(podSet.topologyRequest))
        return 'the pods require a topology, but only the scheduler can choose their nodes';
    }
    if (!asks && !implied) return 'the flavor is only for pods that ask for a topology';
    const resolved = this.#resolve(podSet, flavor);
    return typeof resolved === 'string' ? resolved : undefined;
  }

  place(
    sets: readonly PodsToPlace[],
    without: ReadonlySet<string>,
  ): { placed: ReadonlyMap<string, Placement> } | Unplaced {
    this.ledger.look(without);
    const wanted = sets.filter(({ count }) => count > 0);
    const groups = groupsOf(wanted.filter((set) => !isPacked(set)));
    let order = this.#choosiestFirst(wanted.filter(isPacked));
    // A set that finds no room goes first in the next try.
    for (let tries = order.length; ; tries--) {
      const result = Trial.run((trial) => this.#placeInTurn(trial, groups, order));
      const stuck = 'podSet' in result && order.find(({ podSet }) => podSet.name === result.podSet);
      if (!stuck || stuck === order[0] || tries <= 1) return result;
      order = [stuck, ...order.filter((set) => set !== stuck)];
    }
  }

  gauge(sets: readonly PodsToPlace[], without: ReadonlySet<string>): Gauge {
    this.ledger.look(without);
    const tallies = this.#talliesFor(sets.filter(({ count }) => count > 0));
    return {
      suppose: (uid, isGone) => {
        for (const charge of this.ledger.chargedTo(uid))
          for (const each of tallies) each.credit(charge, isGone ? 1 : -1);
      },
      mayFit: () => tallies.every(({ hasRoom }) => hasRoom),
    };
  }

  hasPods(uid: string): boolean {
    return this.ledger.hasPods(uid);
  }

  occupy(uid: string, sets: readonly HeldPods[]): void {
    if (sets.length + this.ledger.heldBy(uid).length === 0) return;
    this.ledger.hold(uid, sets);
    this.#onOccupy(uid);
  }

  /** Adds to `placed`, or says why it cannot. */
  placeGroup(
    trial: Trial,
    group: readonly [PodsToPlace, ...PodsToPlace[]],
    placed: Map<string, Placement>,
  ): string | undefined {
    const [workers, leader] = group;
    const layout = this.layoutOf(workers);
    if (typeof layout === 'string') return layout;
    const { tree, shape } = layout;
    const { topologyName } = workers.flavor.spec ?? {};
    if (leader && (group.length > 2 || leader.count > 1 || workers.count % unitAt(shape.layers, 0) > 0)) {
      return 'a group must be one leader and one set of workers, in whole slices';
    }
    if (leader && leader.flavor.spec?.topologyName !== topologyName) {
      return `its leader ${leader.podSet.name} has a flavor with another topology`;
    }

    const found = leader
      ? trial.placeGroup(tree, shape, workers, leader)
      : [trial.place(tree, tree.root, shape, workers)];
    for (const [index, { podSet }] of group.entries()) {
      const spots = found?.[index];
      if (!spots || !this.whole) {
        const lack = topologyName ? `topology ${topologyName} has no room` : 'no node has room';
        return `${lack} for ${describe(group, shape, tree)}`;
      }
      placed.set(podSet.name, tree.placementOf(spots));
    }
    return undefined;
  }

  /** Gives the reason instead if the flavor's topology cannot meet the request. */
  layoutOf({ podSet, flavor }: PodsToPlace): { tree: Tree; shape: Shape } | string {
    const resolved = this.#resolve(podSet, flavor);
    if (typeof resolved === 'string') return resolved;
    const { topology, shape } = resolved;
    const layout = this.ledger.layoutAt(topology.levels);
    if (!topology.tree || topology.layout !== layout) {
      topology.tree = new Tree(topology.levels, this.ledger.hosts());
      topology.layout = layout;
    }
    return { tree: topology.tree, shape };
  }

  /** One for each set that has to stay within domains, and one for each kind of pod. */
  #talliesFor(sets: readonly PodsToPlace[]): Tally[] {
    const confined = groupsOf(sets.filter((set) => !isPacked(set))).flatMap((group) => {
      const layout = this.layoutOf(group[0]);
      if (typeof layout === 'string') return [];
      // A leader that is like its workers takes the place of one more.
      const [pods = group[0]] = layout.shape.layers.length === 0 ? pooled(group) : group;
      return new Tally(layout.tree, pods, layout.shape);
    });
    if (sets.length === 1 && confined.length === 1) return confined;
    const kinds = pooled(sets.map((set) => (isPacked(set) ? asListed(set) : set)));
    return [...confined, ...kinds.map((pods) => new Tally(this.ledger.packer.tree, pods))];
  }

  #placeInTurn(
    trial: Trial,
    groups: readonly (readonly [PodsToPlace, ...PodsToPlace[]])[],
    packed: readonly PodsToPlace[],
  ): { placed: ReadonlyMap<string, Placement> } | Unplaced {
    const placed = new Map<string, Placement>();
    for (const group of groups) {
      const why = this.placeGroup(trial, group, placed);
      if (why !== undefined) return { podSet: group[0].podSet.name, why };
    }
    const found = new Map<PodSetDemand, Spot[]>();
    for (const set of packed) {
      const spots = this.whole ? trial.pack(this.ledger.packer, set) : undefined;
      if (!spots) return { podSet: set.podSet.name, why: this.#whyNotPacked(set) };
      found.set(set.podSet, spots);
    }
    const loose = [...found].flatMap(([podSet, spots]) =>
      podSet.unpinned || !this.#haveHostnames(spots) ? podSet : [],
    );
    // The scheduler could put them in the very places of their own gang.
    const isAllLoose = loose.some(({ requests }) => [...requests.values()].some((amount) => amount > 0n));
    for (const [podSet, spots] of found)
      placed.set(podSet.name, isAllLoose || loose.includes(podSet) ? advisedAt(spots) : pinnedTo(spots));
    return { placed };
  }

  #choosiestFirst(sets: PodsToPlace[]): PodsToPlace[] {
    if (sets.length < 2) return sets;
    return sets
      .map((set) => ({ set, places: this.ledger.packer.placesFor(set) }))
      .sort((a, b) => a.places - b.places)
      .map(({ set }) => set);
  }

  #whyNotPacked(set: PodsToPlace): string {
    if (!this.ledger.packer.hasNodeFor(set))
      return 'no ready node suits its selector, affinity, tolerations and volumes';
    return `no node has room for ${set.count === 1 ? 'its pod' : `some of its ${set.count} pods`}`;
  }

  /** A pod is pinned by its node's hostname label, so that has to single the node out. */
  #haveHostnames(spots: readonly Spot[]): boolean {
    return spots.every((spot) => this.ledger.hostsIn([HOSTNAME], [hostnameAt(spot)]).length === 1);
  }

  #resolve(podSet: PodSetDemand, flavor: ResourceFlavor): { topology: Topology; shape: Shape } | string {
    const name = flavor.spec?.topologyName ?? '';
    const topology = name ? this.#topologies.get(name) : this.#singleNodes;
    if (!topology) return `there is no topology ${name}`;
    const shape = shapeOf(podSet.topologyRequest, topology.levels);
    if (typeof shape !== 'string') return { topology, shape };
    return `${name ? `topology ${name}` : 'the topology of single nodes'} ${shape}`;
  }
}

function hostnameAt({ domain }: Spot): string {
  return labelOf(domain.host?.node?.labels, HOSTNAME) ?? '';
}

function pinnedTo(spots: readonly Spot[]): Placement {
  return {
    levels: [HOSTNAME],
    domains: spots.map((spot) => ({ values: [hostnameAt(spot)], count: spot.count })),
  };
}

function advisedAt(spots: readonly Spot[]): Placement {
  const domains = spots.map(({ domain, count }) => ({ values: [domain.host?.name ?? ''], count }));
  return { levels: [], domains, advisory: true };
}

/** The others are searched for level by level. */
function isPacked(set: PodsToPlace): boolean {
  const { topologyRequest, unpinned } = set.podSet;
  const wantsLevel = isConfined(topologyRequest) || topologyRequest?.preferred !== undefined;
  return isFitted(set) && (!wantsLevel || unpinned !== undefined);
}

function describe(
  [workers, leader]: readonly PodsToPlace[],
  { mode, level, layers }: Shape,
  { levels }: Tree,
): string {
  return [
    workers?.count === 1 ? '1 pod' : `${workers?.count} pods`,
    leader ? ' and a leader' : '',
    mode === 'required' ? ` in one ${levels[level]}` : '',
    ...layers.map((layer) => `, each ${layer.size} in one ${levels[layer.level]}`),
  ].join('');
}
