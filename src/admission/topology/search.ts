// Chooses nodes for one pod set: measures each domain from the nodes up, then shares the pods out from the top down.
import { type Shape, unitAt } from './shape.ts';
import type { Domain, Spot } from './tree.ts';

export interface Search {
  shape: Shape;
  count: number;
  /** How many of the pods fit on a node. */
  roomOn: (node: Domain) => number;
  /** For a set with a leader: how many fit on a node beside it, or `NO_ROOM` if it does not fit there itself. */
  roomBesideLeader?: (node: Domain) => number;
}

export const NO_ROOM = -1;

/**
 * What a domain can take, in pods that make whole slices. A set may also have an extra, which goes down one path
 * of the tree: either its leader, or a last slice that is not full.
 */
interface Room {
  domain: Domain;
  pods: number;
  besideExtra: number;
  /** Slices aside. */
  loosePods: number;
  children: Room[];
}

interface Share {
  room: Room;
  pods: number;
  hasExtra: boolean;
}

/** The spots are in order of rank. It finds some whenever there are any. */
export function search(within: Domain, query: Search): { spots: Spot[]; leader?: Domain } | undefined {
  const { shape, count, roomBesideLeader } = query;
  const tailAt = (level: number): number => count % unitAt(shape.layers, level);
  const hasExtraAt = (level: number): boolean => roomBesideLeader !== undefined || tailAt(level) > 0;
  const fewest = shape.mode !== 'unconstrained';

  const top = measure(within, query);
  const first = Math.max(shape.level, within.level);
  const whole = count - tailAt(first);
  const hasExtra = hasExtraAt(first);
  let shares: Share[] | undefined;
  for (let level = first; !shares && level >= (shape.mode === 'preferred' ? within.level : first); level--) {
    const room = tightest(roomsAt(top, level), whole, hasExtra);
    if (room) shares = [{ room, pods: whole, hasExtra }];
  }
  if (!shares && !fewest && capacityOf(top, hasExtra) >= whole) {
    shares = share(roomsAt(top, first), whole, hasExtra, fewest);
  }

  // Down to the outermost slices, pods may move between the chosen domains, which can save some below.
  const pooledTo = shape.layers[0]?.level ?? Infinity;
  for (let parent; (parent = shares?.[0]?.room) && !parent.domain.host && parent.domain.level < pooledTo;) {
    shares = share(shares?.flatMap(({ room }) => room.children) ?? [], whole, hasExtra, fewest);
  }

  const found: { spots: Spot[]; leader?: Domain } = { spots: [] };
  const rankOf = ({ room, hasExtra: last }: Share): number =>
    last && !roomBesideLeader ? Number.MAX_SAFE_INTEGER : room.domain.order;
  function descend(siblings: Share[]): void {
    for (const { room, pods, hasExtra: carries } of siblings.toSorted((a, b) => rankOf(a) - rankOf(b))) {
      const { domain, children } = room;
      if (!domain.host) {
        const freed = carries ? tailAt(domain.level) - tailAt(domain.level + 1) : 0;
        descend(share(children, pods + freed, carries && hasExtraAt(domain.level + 1), fewest));
        continue;
      }
      if (pods > 0) found.spots.push({ domain, count: pods });
      if (carries) found.leader = domain;
    }
  }
  if (!shares) return undefined;
  descend(shares);
  return found;
}

function measure(top: Domain, { shape, count, roomOn, roomBesideLeader = roomOn }: Search): Room {
  function roomOf(domain: Domain): Room {
    if (domain.host) {
      const pods = roomOn(domain);
      return { domain, pods, besideExtra: roomBesideLeader(domain), loosePods: pods, children: [] };
    }
    const children = domain.children.map(roomOf);
    let pods = 0;
    let loosePods = 0;
    let leastLoss = Infinity;
    for (const child of children) {
      pods += child.pods;
      loosePods += child.loosePods;
      if (child.besideExtra !== NO_ROOM) leastLoss = Math.min(leastLoss, child.pods - child.besideExtra);
    }
    const unit = unitAt(shape.layers, domain.level);
    const beside = pods - leastLoss - (count % unit) + (count % unitAt(shape.layers, domain.level + 1));
    const besideExtra = beside < 0 ? NO_ROOM : beside - (beside % unit);
    return { domain, pods: pods - (pods % unit), besideExtra, loosePods, children };
  }
  return roomOf(top);
}

function roomsAt(top: Room, level: number): Room[] {
  const rooms: Room[] = [];
  const collect = (room: Room): unknown =>
    room.domain.level >= level ? rooms.push(room) : room.children.forEach(collect);
  collect(top);
  return rooms;
}

function capacityOf(room: Room, withExtra: boolean): number {
  return withExtra ? room.besideExtra : room.pods;
}

/** Of rooms that take as many slices, the one that would waste the least comes first. */
function byWaste(a: Room, b: Room): number {
  return a.loosePods - b.loosePods || a.domain.order - b.domain.order;
}

function tightest(rooms: readonly Room[], pods: number, withExtra: boolean): Room | undefined {
  let best: Room | undefined;
  for (const room of rooms) {
    const capacity = capacityOf(room, withExtra);
    if (capacity < pods) continue;
    if (!best || (capacity - capacityOf(best, withExtra) || byWaste(room, best)) < 0) best = room;
  }
  return best;
}

/** Among rooms that can take it all. It uses either the fewest of them, or those with the least room. */
function share(among: readonly Room[], pods: number, withExtra: boolean, fewest: boolean): Share[] {
  let rooms = among
    .filter((room) => room.pods > 0 || (withExtra && room.besideExtra !== NO_ROOM))
    .toSorted((a, b) => (fewest ? b.pods - a.pods : a.pods - b.pods) || byWaste(a, b));
  const shares: Share[] = [];
  let left = pods;
  function give(room: Room, hasExtra: boolean): void {
    const taken = Math.min(left, capacityOf(room, hasExtra));
    shares.push({ room, pods: taken, hasExtra });
    left -= taken;
  }

  if (withExtra) {
    const slack = rooms.reduce((sum, room) => sum + room.pods, -pods);
    const carrier =
      (fewest ? tightest(rooms, pods, true) : undefined) ??
      rooms.find((room) => room.besideExtra !== NO_ROOM && room.pods - room.besideExtra <= slack);
    if (carrier) give(carrier, true);
    rooms = rooms.filter((room) => room !== carrier);
  }
  for (const [index, room] of rooms.entries()) {
    if (left === 0) break;
    give((fewest && room.pods >= left && tightest(rooms.slice(index), left, false)) || room, false);
  }
  return shares;
}
