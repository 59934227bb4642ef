// Chooses nodes for pods that ask for no topology, so that whole nodes stay free.
import type { Amounts } from '../amounts.ts';
import { MAIN_ACCELERATORS } from '../automatic/models.ts';
import { tolerates } from '../node-fit.ts';
import { asListed, type Host, type PodKind, suits } from './hosts.ts';
import { type Domain, type Spot, Tree } from './tree.ts';

interface Fullness {
  version: number;
  /** It has accelerators, and none is taken. */
  isWhole: boolean;
  accelerators: number;
}

interface Offer extends Omit<Fullness, 'version'> {
  domain: Domain;
  room: number;
  isShunned: boolean;
}

/** It holds until a node comes or goes. */
export class Packer {
  readonly tree: Tree;
  readonly #fullness = new Map<Host, Fullness>();
  readonly #peaks: Host['peaks'];

  constructor(hosts: Iterable<Host>, peaks: Host['peaks']) {
    this.#peaks = peaks;
    this.tree = new Tree([], hosts);
  }

  /** Spots for as many of the pods as have room. `inUse` names the nodes that have such a pod already. */
  pack(kind: PodKind, count: number, inUse?: ReadonlyMap<string, unknown>): Spot[] {
    const offers = this.#offersTo(kind, inUse);
    const best = offers.reduce(
      (one, other) => (one && byTightness(one, other) <= 0 ? one : other),
      offers[0],
    );
    const spots: Spot[] = [];
    let left = count;
    for (const { domain, room } of best && best.room >= count ? [best] : offers.sort(byTightness)) {
      if (left <= 0) break;
      spots.push({ domain, count: Math.min(left, room) });
      left -= room;
    }
    return spots;
  }

  placesFor(kind: PodKind): number {
    return this.#offersTo(kind).reduce((sum, { room }) => sum + room, 0);
  }

  /** Whether any node would take such a pod if it had room. */
  hasNodeFor(kind: PodKind): boolean {
    const { node: named } = kind.podSet.unpinned ?? {};
    return this.tree.root.children.some(
      ({ host }) => host && (named ?? host.name) === host.name && suits(host.node, kind),
    );
  }

  #offersTo(kind: PodKind, inUse?: ReadonlyMap<string, unknown>): Offer[] {
    const { podSet, flavor } = asListed(kind);
    const { requests } = podSet;
    const { node: named, onePerNode } = podSet.unpinned ?? {};
    if (this.#exceedsPeaks(requests)) return [];
    const roomOn = this.tree.survey({ podSet, flavor });
    const tolerations = [...(podSet.tolerations ?? []), ...(flavor.spec?.tolerations ?? [])];
    const offers: Offer[] = [];
    for (const domain of this.tree.root.children) {
      const { host } = domain;
      const room = roomOn(domain);
      if (!host || room === 0 || (named ?? host.name) !== host.name) continue;
      if (onePerNode && inUse?.has(host.name)) continue;
      const { isWhole, accelerators } = this.#fullnessOf(host);
      // Only a `PreferNoSchedule` taint can be left.
      const isShunned = host.node?.taints.some((taint) => !tolerates(tolerations, taint)) ?? false;
      offers.push({ domain, room: onePerNode ? 1 : room, isShunned, isWhole, accelerators });
    }
    if (offers.length === 0) this.#notePeaks(requests);
    return offers;
  }

  /** Each gain of room wakes all who wait for any, and this turns most of them away without a survey. */
  #exceedsPeaks(requests: Amounts): boolean {
    for (const [resource, amount] of requests)
      if (amount > (this.#peaks.get(resource) ?? amount)) return true;
    return false;
  }

  /** Only a peak below the request is of use, so a resource that is plentiful costs no survey. */
  #notePeaks(requests: Amounts): void {
    for (const [resource, wanted] of requests) {
      let peak = 0n;
      for (const { host } of this.tree.root.children) {
        const amount = host?.node?.open ? host.free.get(resource) : undefined;
        if (amount && amount > peak) peak = amount;
        if (peak >= wanted) break;
      }
      if (peak < wanted) this.#peaks.set(resource, peak);
    }
  }

  #fullnessOf(host: Host): Fullness {
    const known = this.#fullness.get(host);
    if (known?.version === host.version) return known;
    let [all, free] = [0n, 0n];
    for (const resource of MAIN_ACCELERATORS) {
      all += host.node?.allocatable.get(resource) ?? 0n;
      free += host.free.get(resource) ?? 0n;
    }
    const accelerators = Math.max(0, Number(free));
    const fullness = { version: host.version, isWhole: all > 0n && free === all, accelerators };
    this.#fullness.set(host, fullness);
    return fullness;
  }
}

/** Free accelerators come before room, so that pods which need none do not use up the CPU beside them. */
function byTightness(a: Offer, b: Offer): number {
  return (
    Number(a.isShunned) - Number(b.isShunned) ||
    Number(a.isWhole) - Number(b.isWhole) ||
    a.accelerators - b.accelerators ||
    a.room - b.room ||
    a.domain.order - b.domain.order
  );
}
