// Counts the room for a gang as nodes change one by one, where placing it anew would look at them all.
import { getOrAdd } from '../core/maps.ts';
import type { PodsToPlace } from '../model.ts';
import type { Charge } from './charges.ts';
import { signatureOf, suits, withOnePod } from './hosts.ts';
import { type Shape, unitAt } from './shape.ts';
import type { Domain, Tree } from './tree.ts';

/** It heeds the room of one set's pods alone, so a gang that has enough by it may still find no place. */
export class Tally {
  readonly #tree: Tree;
  readonly #pods: PodsToPlace;
  readonly #needs: readonly { resource: string; amount: number }[];
  /** Of each need, on the nodes that have changed. The ledger is left alone, and plain numbers are far quicker. */
  readonly #free = new Map<Domain, number[]>();
  readonly #layers: Shape['layers'];
  /** The level of the domain that has to hold them all. */
  readonly #level: number;
  /** For each domain, what its children can take together. */
  readonly #rooms = new Map<Domain, number>();
  #roomyDomains = 0;

  constructor(tree: Tree, pods: PodsToPlace, shape?: Shape) {
    this.#tree = tree;
    this.#pods = pods;
    this.#needs = [...withOnePod(pods.podSet.requests)].map(([resource, each]) => ({
      resource,
      amount: Number(each),
    }));
    // A last slice that is not full fits where a whole one does not.
    this.#layers = shape && pods.count % unitAt(shape.layers, 0) === 0 ? shape.layers : [];
    this.#level = shape?.mode === 'required' ? shape.level : tree.root.level;
    this.#measure(tree.root, tree.survey(pods));
  }

  get hasRoom(): boolean {
    return this.#roomyDomains > 0;
  }

  credit(charge: Charge, sign: 1 | -1): void {
    let domain = this.#tree.domainOf(charge.host);
    let more = domain ? this.#roomAfter(domain, charge, sign) - (this.#rooms.get(domain) ?? 0) : 0;
    for (; domain && more !== 0; domain = domain.parent) more = this.#add(domain, more);
  }

  #roomAfter(node: Domain, { host, amounts }: Charge, sign: 1 | -1): number {
    const free = getOrAdd(this.#free, node, () =>
      this.#needs.map(({ resource }) => Number(host.free.get(resource) ?? 0)),
    );
    let room = Infinity;
    for (const [at, { resource, amount }] of this.#needs.entries()) {
      const left = (free[at] = (free[at] ?? 0) + sign * Number(amounts.get(resource) ?? 0));
      room = Math.min(room, Math.floor(left / amount));
    }
    return room > 0 && suits(host.node, this.#pods) ? room : 0;
  }

  #measure(domain: Domain, roomOn: (node: Domain) => number): number {
    let room = domain.host ? roomOn(domain) : 0;
    for (const child of domain.children) room += this.#measure(child, roomOn);
    return this.#add(domain, room);
  }

  /** Gives how many more pods it can take in whole slices. */
  #add(domain: Domain, more: number): number {
    const unit = unitAt(this.#layers, domain.level);
    const room = this.#rooms.get(domain) ?? 0;
    this.#rooms.set(domain, room + more);
    const before = room - (room % unit);
    const after = room + more - ((room + more) % unit);
    const { count } = this.#pods;
    if (domain.level === this.#level) this.#roomyDomains += Number(after >= count) - Number(before >= count);
    return after - before;
  }
}

/** Sets whose pods are alike, as a master and its workers often are, as one. */
export function pooled(sets: readonly PodsToPlace[]): PodsToPlace[] {
  const pools = new Map<string, PodsToPlace>();
  for (const set of sets) {
    const signature = signatureOf(set);
    pools.set(signature, { ...set, count: set.count + (pools.get(signature)?.count ?? 0) });
  }
  return [...pools.values()];
}
