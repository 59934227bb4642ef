import type { Device } from '../../hardware/devices/device.ts';
import { distinct, type Entry } from './entry.ts';
import type { Preference } from './protocol.ts';
import { findRuns, roomAround } from './runs.ts';
import { spreadOver } from './spread.ts';

/** A device with the group it belongs to at each tier of the topology, from the tier that matters most. */
interface Placed {
  device: Device;
  groups: readonly string[];
}

/** Compared from the left; lower is better. */
type Cost = readonly number[];

/**
 * Chooses devices that are close together. In order of importance, the set spans the fewest NVLink islands or
 * XGMI hives and the fewest cards, has the most direct links, and spans the fewest NUMA nodes and PCIe
 * branches. Among equals it takes the tightest fit, which keeps larger groups whole for larger requests.
 * Devices that work only in runs get the run with the tightest fit. Replicas are spread instead.
 *
 * An error would make the kubelet reject the pod, so any request gets the best answer there is.
 */
export function preferDevices(
  devices: readonly Entry[],
  { available, mustInclude, size }: Preference,
): string[] {
  const required = new Set(mustInclude);
  const offered = new Set([...available, ...required]);
  const usable = devices.filter(({ id, fault }) => required.has(id) || (offered.has(id) && !fault));
  const free = usable.filter(({ id }) => !required.has(id));
  const taken = usable.filter(({ id }) => required.has(id));
  const inRows = distinct([...free, ...taken].filter(({ row }) => row));
  const runs = findRuns(inRows, size, inRows[0]?.peers ?? devices.length).filter((run) =>
    mustInclude.every((wanted) => run.some(({ id }) => id === wanted)),
  );
  const tightest = cheapest(runs, (run) => roomAround(run, inRows));
  if (tightest) return tightest.map(({ id }) => id);
  if (usable.some(({ replicaOf, sharing }) => replicaOf ?? sharing?.spread))
    return spreadOver(free, taken, size);

  const pool = place(usable);
  const start = pool.filter(({ device }) => required.has(device.id));
  const wanted = Math.min(size - (required.size - start.length), pool.length);
  if (start.length >= wanted) return [...required];

  const counts = countByGroup(pool);
  // Growing a set greedily keeps it in its first member's group, so each device gets a turn as that member.
  const candidates = pool
    .filter((seed) => !start.includes(seed))
    .map((seed) => grow([...start, seed], pool, wanted, counts));
  const best = cheapest(candidates, (chosen) => costOf(chosen, counts)) ?? [];
  return [...new Set([...required, ...best.map(({ device }) => device.id)])];
}

// Direct links rank after the fabric and the card, and before the rest.
const TIERS_ABOVE_LINKS = 2;

function place(devices: readonly Device[]): Placed[] {
  const depth = Math.max(0, ...devices.map(({ pci }) => pci?.upstream.length ?? 0));
  return devices.map((device) => {
    const card = device.address ?? device.id;
    const branches = Array.from({ length: depth }, (_, level) => device.pci?.upstream[level] ?? card);
    const groups = [device.fabric ?? card, card, device.numaNode, ...branches];
    return { device, groups: groups.map((group, tier) => `${tier} ${group}`) };
  });
}

function grow(start: readonly Placed[], pool: readonly Placed[], size: number, free: Counts): Placed[] {
  const chosen = [...start];
  const spanned = new Set(start.flatMap(({ groups }) => groups));
  const rest = new Set(pool.filter((placed) => !start.includes(placed)));
  while (chosen.length < size) {
    const missing = size - chosen.length;
    const next = cheapest(rest, (candidate) => {
      // A new group costs less the more of what is missing it can supply.
      const steps = candidate.groups.map((group) =>
        spanned.has(group) ? -Infinity : -Math.min(missing, free(group)),
      );
      return withLinks(steps, linksBetween(candidate, chosen));
    });
    if (!next) break;
    chosen.push(next);
    rest.delete(next);
    for (const group of next.groups) spanned.add(group);
  }
  return chosen;
}

function costOf(chosen: readonly Placed[], free: Counts): Cost {
  const tiers = (chosen[0]?.groups ?? []).map((_, tier) => [
    ...new Set(chosen.map(({ groups }) => groups[tier] ?? '')),
  ]);
  const links = sum(chosen.map((placed) => linksBetween(placed, chosen)));
  const spans = tiers.map((groups) => groups.length);
  return [...withLinks(spans, links), ...tiers.map((groups) => sum(groups.map(free)))];
}

function withLinks(tiers: Cost, links: number): Cost {
  return tiers.toSpliced(TIERS_ABOVE_LINKS, 0, -links);
}

function linksBetween({ device: { links } }: Placed, others: readonly Placed[]): number {
  return links ? sum(others.map(({ device }) => links[device.address ?? ''] ?? 0)) : 0;
}

type Counts = (group: string) => number;

function countByGroup(pool: readonly Placed[]): Counts {
  const counts = new Map<string, number>();
  for (const group of pool.flatMap(({ groups }) => groups)) counts.set(group, (counts.get(group) ?? 0) + 1);
  return (group) => counts.get(group) ?? 0;
}

function cheapest<T>(items: Iterable<T>, costOfItem: (item: T) => Cost): T | undefined {
  let best: { item: T; cost: Cost } | undefined;
  for (const item of items) {
    const cost = costOfItem(item);
    if (!best || isLower(cost, best.cost)) best = { item, cost };
  }
  return best?.item;
}

function isLower(a: Cost, b: Cost): boolean {
  const first = a.findIndex((value, index) => value !== b[index]);
  return first >= 0 && (a[first] ?? 0) < (b[first] ?? 0);
}

function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
