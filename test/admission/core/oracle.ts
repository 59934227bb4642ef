// Kueue's rules for quota, worked out afresh for each question from a plain description of the cluster.
// It shares no code with the core. A node is { name, parent, weight, quotas: { 'flavor/resource': {...} } }.

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

export class Oracle {
  /** `holders` are { queue, usage: { 'flavor/resource': amount } }. */
  constructor(nodes, holders) {
    this.nodes = nodes;
    this.holders = holders;
  }

  node(name) {
    return this.nodes.find((each) => each.name === name);
  }

  children({ name }) {
    return this.nodes.filter(({ parent }) => parent === name);
  }

  total(node, key) {
    const lent = this.children(node).map((child) => this.total(child, key) - this.kept(child, key));
    return node.quotas[key].nominal + sum(lent);
  }

  kept(node, key) {
    return Math.max(0, this.total(node, key) - (node.quotas[key].lending ?? Infinity));
  }

  used(node, key) {
    const own = this.holders.filter(({ queue }) => queue === node.name).map(({ usage }) => usage[key] ?? 0);
    const below = this.children(node).map((each) => Math.max(0, this.used(each, key) - this.kept(each, key)));
    return sum(own) + sum(below);
  }

  available(node, key) {
    const [T, K, U] = [this.total(node, key), this.kept(node, key), this.used(node, key)];
    if (!node.parent) return T - U;
    const limit = T - K - Math.max(0, U - K) + (node.quotas[key].borrowing ?? Infinity);
    return Math.max(0, K - U) + Math.min(this.available(this.node(node.parent), key), limit);
  }

  fits(queue, usage) {
    return Object.entries(usage).every(([key, amount]) => amount <= this.available(this.node(queue), key));
  }

  fitsNominal(queue, usage) {
    const node = this.node(queue);
    return Object.entries(usage).every(
      ([key, amount]) => this.used(node, key) + amount <= this.total(node, key),
    );
  }

  borrows(queue, keys) {
    return keys.some((key) => this.used(this.node(queue), key) > this.total(this.node(queue), key));
  }

  rootOf(name) {
    return this.node(name).parent ? this.rootOf(this.node(name).parent) : name;
  }

  weightedShare(node) {
    if (!node.parent) return 0;
    const idle = new Oracle(this.nodes, []);
    const shares = ['cpu', 'gpu'].map((resource) => {
      const keys = Object.keys(node.quotas).filter((key) => key.endsWith(resource));
      const borrowed = sum(keys.map((key) => Math.max(0, this.used(node, key) - this.total(node, key))));
      const lendable = sum(keys.map((key) => idle.available(this.node(node.parent), key)));
      return borrowed && lendable ? Math.ceil((borrowed * 1000) / (lendable * node.weight)) : 0;
    });
    return Math.max(...shares);
  }
}

/** Every way to give a job's pod sets flavors and counts. */
export function assignmentsOf(sets, flavors) {
  if (sets.length === 0) return [[]];
  const [set, ...rest] = sets;
  const least = set.minCount ?? set.count;
  const counts = Array.from({ length: set.count - least + 1 }, (_, more) => least + more);
  return flavors
    .filter((flavor) => (set.only ?? flavor) === flavor)
    .flatMap((flavor) => counts.map((count) => ({ ...set, flavor, count })))
    .flatMap((first) => assignmentsOf(rest, flavors).map((others) => [first, ...others]));
}

export function usageOf(assignment) {
  const usage = {};
  for (const set of assignment) {
    for (const resource of ['cpu', 'gpu'].filter((each) => set[each] * set.count > 0)) {
      const key = `${set.flavor}/${resource}`;
      usage[key] = (usage[key] ?? 0) + set[resource] * set.count;
    }
  }
  return usage;
}

/** Whether each amount of GPUs can have one of the nodes. */
export function packs([first, ...rest], free) {
  if (first === undefined) return true;
  return first === 0
    ? packs(rest, free)
    : free.some((room, at) => room >= first && packs(rest, free.with(at, room - first)));
}
