import { addTo, type Amounts, times } from '../amounts.ts';
import { KEPT } from '../model.ts';
import { labelOf } from '../node-fit.ts';
import { type BoundPod, type Charge, chargesOf, spread, type Unbound, type Unplaced } from './charges.ts';
import {
  credit,
  domainKey,
  type HeldPods,
  type Host,
  isFitted,
  type NodeFacts,
  withOnePod,
} from './hosts.ts';
import { Packer } from './packer.ts';

/** One workload's share of the nodes. */
interface Account {
  readonly uid: string;
  sets: readonly HeldPods[];
  readonly pods: Set<BoundPod>;
  fixed: Charge[];
  unbound: Unbound[];
  /** Where the unbound pods are assumed to go. */
  assumed: Charge[];
}

/** Changes are worked in once there are this many, so that no look has thousands to catch up on. */
const MAX_OUTDATED = 256;
const NOBODY: ReadonlySet<string> = new Set();
const NOTHING: Amounts = new Map();

/** What is free on each node. Changes are noted as they come, and worked in when somebody looks. */
export class Ledger {
  /** Goes up when a node comes, goes or gets another value at one of `#levels`. */
  #layout = 0;
  /** The labels that nodes have been grouped by. The rest change far more often. */
  readonly #levels = new Set<string>();
  readonly #hosts = new Map<string, Host>();
  readonly #pods = new Map<string, BoundPod>();
  readonly #accounts = new Map<string, Account>();
  readonly #outdated = new Set<Account>();
  readonly #withUnbound = new Set<Account>();
  /** Those with pods that have neither a node nor a place, and of those pods the ones that have no room kept yet. */
  readonly #withUnplaced = new Set<Account>();
  readonly #roomless = new Map<Account, Unplaced[]>();
  /** The names and label values, old and new, of nodes that came, went or were relabelled since the last look. */
  readonly #relabelled = new Set<string>();
  /** Their charges are left out of what is free, until the next real change. */
  readonly #excused = new Set<Account>();
  readonly #freeBefore = new Map<Host, Amounts>();
  readonly #gained = new Set<Host>();
  readonly #domains = new Map<string, Map<string, Host[]>>();
  /** By node: what its pods take together. */
  readonly #bound = new Map<string, Map<string, bigint>>();
  readonly #peaks = new Map<string, bigint>();
  #packer: Packer | undefined;

  get packer(): Packer {
    return (this.#packer ??= new Packer(this.hosts(), this.#peaks));
  }

  get holdsFitted(): boolean {
    return [...this.#accounts.values()].some(({ sets }) => sets.some(isFitted));
  }

  /** The room that is kept for waiting workloads, which is no reason to turn an admitted one away. */
  get kept(): string[] {
    return [...this.#accounts.keys()].filter((uid) => uid.startsWith(KEPT));
  }

  hosts(): Iterable<Host> {
    return this.#hosts.values();
  }

  boundPods(): Iterable<BoundPod> {
    return this.#pods.values();
  }

  podNamed(key: string): BoundPod | undefined {
    return this.#pods.get(key);
  }

  hostNamed(name = ''): Host | undefined {
    return this.#hosts.get(name);
  }

  /** It stays the same for as long as grouping the nodes by these labels would give the same. */
  layoutAt(levels: readonly string[]): number {
    for (const level of levels) this.#levels.add(level);
    return this.#layout;
  }

  /** The nodes whose labels have these values. */
  hostsIn(levels: readonly string[], values: readonly string[]): readonly Host[] {
    let index = this.#domains.get(levels.join());
    if (!index) {
      index = new Map();
      for (const level of levels) this.#levels.add(level);
      for (const host of this.#hosts.values()) {
        const key = domainKey(levels.map((level) => labelOf(host.node?.labels, level)));
        if (!index.get(key)?.push(host)) index.set(key, [host]);
      }
      this.#domains.set(levels.join(), index);
    }
    return index.get(domainKey(values)) ?? [];
  }

  setNode(name: string, node: NodeFacts | undefined): void {
    const before = this.#hosts.get(name)?.node;
    if (same(before, node)) return;
    if (this.#relabelled.size >= MAX_OUTDATED) this.#updateOutdated();
    const host = this.#host(name);
    this.#credit(host, before?.allocatable ?? NOTHING, -1);
    this.#credit(host, node?.allocatable ?? NOTHING, 1);
    host.node = node;

    const relabelled = !same(before?.labels, node?.labels);
    const untainted = before?.taints.some((old) => !node?.taints.some((now) => same(old, now)));
    if (relabelled || untainted || !before?.open) this.#gained.add(host);
    if (!relabelled) return;
    for (const value of [name, ...[before, node].flatMap((each) => Object.values(each?.labels ?? {}))])
      this.#relabelled.add(value);
    const isMoved = (level: string): boolean =>
      labelOf(before?.labels, level) !== labelOf(node?.labels, level);
    if (!before || !node) this.#packer = undefined;
    else if (![...this.#levels].some(isMoved)) return;
    this.#layout++;
    this.#domains.clear();
  }

  setPod(key: string, pod: BoundPod | undefined): void {
    const before = this.#pods.get(key);
    if (same(before, pod)) return;
    if (before?.workload) this.#open(before.workload).pods.delete(before);
    else if (before) this.#credit(this.#host(before.node), before.takes, 1);
    if (pod?.workload) this.#open(pod.workload).pods.add(pod);
    else if (pod) this.#credit(this.#host(pod.node), pod.takes, -1);
    if (before) this.#tally(before, -1n);
    if (pod) this.#tally(pod, 1n);
    if (pod) this.#pods.set(key, pod);
    else this.#pods.delete(key);
  }

  /** What the scheduler would find free on a node if this workload had no pod. Placements do not count. */
  leftTo(uid: string, { name, node }: Host): Map<string, bigint> {
    const left = addTo(new Map(node?.allocatable), this.#bound.get(name) ?? NOTHING, -1n);
    for (const pod of this.#accounts.get(uid)?.pods ?? []) if (pod.node === name) addTo(left, pod.takes);
    return left;
  }

  heldBy(uid: string): readonly HeldPods[] {
    return this.#accounts.get(uid)?.sets ?? [];
  }

  hasPods(uid: string): boolean {
    return Boolean(this.#accounts.get(uid)?.pods.size);
  }

  hold(uid: string, sets: readonly HeldPods[]): void {
    this.#open(uid).sets = sets;
  }

  /** Brings each host's `free` up to date, as if those workloads and their pods were gone. */
  look(without = NOBODY): void {
    this.#settle();
    this.#excuse(without);
  }

  /** As of the last look. */
  chargedTo(uid: string): readonly Charge[] {
    const account = this.#accounts.get(uid);
    return account ? allChargesOf(account) : [];
  }

  /** The open nodes that have come to offer more since the last call. */
  takeGains(): NodeFacts[] {
    this.#settle();
    const nodes = [...this.#gained].flatMap(({ node }) => (node?.open ? [node] : []));
    this.#gained.clear();
    return nodes;
  }

  #settle(): void {
    if (this.#outdated.size + this.#relabelled.size + this.#roomless.size + this.#freeBefore.size === 0)
      return;

    this.#updateOutdated();
    for (const account of this.#withUnbound) this.#book(account.assumed.splice(0), 1);
    for (const [account, unplaced] of this.#roomless)
      for (const pods of unplaced) this.#keepRoom(account, pods);
    this.#roomless.clear();
    for (const { unbound, assumed } of this.#withUnbound) {
      for (const pods of unbound) {
        spread(pods, (charge) => {
          assumed.push(charge);
          this.#book([charge], -1);
        });
      }
    }
    for (const [host, before] of this.#freeBefore) this.#review(host, before);
    this.#freeBefore.clear();
  }

  /** A domain can have gained or lost a node only if that node has, or had, the domain's last value. */
  #outdateRelabelled(): void {
    const isConcerned = ({ placement }: HeldPods): boolean =>
      placement?.domains.some(({ values }) => this.#relabelled.has(values.at(-1) ?? '')) ?? false;
    for (const account of this.#accounts.values()) {
      if (this.#withUnplaced.has(account) || account.sets.some(isConcerned)) this.#outdated.add(account);
    }
    this.#relabelled.clear();
  }

  #updateOutdated(): void {
    if (this.#relabelled.size > 0) this.#outdateRelabelled();
    this.#excuse(NOBODY);
    for (const account of this.#outdated) this.#update(account);
    this.#outdated.clear();
  }

  #update(account: Account): void {
    this.#book(account.fixed, 1);
    this.#book(account.assumed.splice(0), 1);
    const { fixed, unbound, unplaced } = chargesOf(account.sets, account.pods, {
      named: (name) => this.#host(name),
      within: (levels, values) => this.hostsIn(levels, values),
    });
    Object.assign(account, { fixed, unbound });
    this.#book(fixed, -1);
    if (unbound.length > 0) this.#withUnbound.add(account);
    else this.#withUnbound.delete(account);
    if (account.sets.length + account.pods.size === 0) this.#accounts.delete(account.uid);
    this.#withUnplaced[unplaced.length > 0 ? 'add' : 'delete'](account);
    this.#roomless.delete(account);
    if (unplaced.length > 0) this.#roomless.set(account, unplaced);
  }

  /** Where it would pack them, until their workload next changes. That spares a search for each at every look. */
  #keepRoom(account: Account, { kind, count, bound }: Unplaced): void {
    const each = withOnePod(kind.podSet.requests);
    const charges = this.packer
      .pack(kind, count, bound)
      .flatMap(({ domain: { host }, count: here }) => (host ? { host, amounts: times(each, here) } : []));
    account.fixed = [...account.fixed, ...charges];
    this.#book(charges, -1);
  }

  #tally({ node, takes }: BoundPod, sign: 1n | -1n): void {
    const total = addTo(this.#bound.get(node) ?? new Map<string, bigint>(), takes, sign);
    if (total.get('pods')) this.#bound.set(node, total);
    else this.#bound.delete(node);
  }

  #review(host: Host, before: Amounts): void {
    const free = [...host.free];
    if (free.some(([name, amount]) => amount > 0n && amount > (before.get(name) ?? 0n)))
      this.#gained.add(host);
    if (!host.node && free.every(([, amount]) => amount === 0n)) this.#hosts.delete(host.name);
  }

  /** Only the difference from the last call is booked, since preemption asks about one more workload each time. */
  #excuse(uids: ReadonlySet<string>): void {
    for (const account of this.#excused) if (!uids.has(account.uid)) this.#setExcused(account, false);
    for (const uid of uids) {
      const account = this.#accounts.get(uid);
      if (account && !this.#excused.has(account)) this.#setExcused(account, true);
    }
  }

  #setExcused(account: Account, isExcused: boolean): void {
    this.#excused[isExcused ? 'add' : 'delete'](account);
    for (const { host, amounts } of allChargesOf(account)) credit(host, amounts, isExcused ? 1 : -1);
  }

  #book(charges: readonly Charge[], factor: number): void {
    for (const { host, amounts } of charges) this.#credit(host, amounts, factor);
  }

  #credit(host: Host, amounts: Amounts, factor: number): void {
    if (this.#excused.size > 0) this.#excuse(NOBODY);
    if (!this.#freeBefore.has(host)) this.#freeBefore.set(host, new Map(host.free));
    credit(host, amounts, factor);
  }

  #host(name: string): Host {
    const host = this.#hosts.get(name) ?? { name, free: new Map(), peaks: this.#peaks, version: 0 };
    this.#hosts.set(name, host);
    return host;
  }

  #open(uid: string): Account {
    if (this.#outdated.size >= MAX_OUTDATED) this.#updateOutdated();
    const account = this.#accounts.get(uid) ?? {
      uid,
      sets: [],
      pods: new Set(),
      fixed: [],
      unbound: [],
      assumed: [],
    };
    this.#accounts.set(uid, account);
    this.#outdated.add(account);
    return account;
  }
}

function allChargesOf({ fixed, assumed }: Account): readonly Charge[] {
  return assumed.length > 0 ? [...fixed, ...assumed] : fixed;
}

/** Keys in another order count as a difference, which only costs some work. */
function same<T>(a: T, b: T): boolean {
  if (a === undefined || b === undefined) return a === b;
  const textOf = (value: T): string =>
    JSON.stringify(value, (_, part: unknown) => (part instanceof Map ? [...part].join() : part));
  return textOf(a) === textOf(b);
}
