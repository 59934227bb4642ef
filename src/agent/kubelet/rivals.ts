import { createHash } from 'node:crypto';
import type { KubeletView } from './kubelet.ts';

/** Short, because the whole path of a socket has to fit in 107 bytes and an FPGA's resource name is 70. */
export function socketName(resource: string): string {
  const hash = createHash('sha256').update(resource).digest('hex').slice(0, 6);
  return `berth-${resource.split('/')[1]?.slice(0, 10)}-${hash}.sock`;
}

// A rival that is only restarting, or registering with a restarted kubelet, is back within this time.
const TAKEOVER_DELAY_MS = 5000;

export interface Rival {
  /** The sockets that may be its own. */
  sockets: readonly string[];
  firstSeenAt: number;
  lastSeenAt: number;
}

/**
 * Tells whether another plugin serves a resource. The protocol cannot be asked that, so a rival is known by a
 * live socket with the vendor's name, or by the kubelet holding a list that is not ours.
 */
export class RivalWatch {
  readonly #resource: string;
  #rival: Rival | undefined;
  /** When each of the other plugins was first seen, and when the kubelet last held our list. */
  #arrivals = new Map<string, number>();
  #agreedAt = -Infinity;

  constructor(resource: string) {
    this.#resource = resource;
  }

  get rival(): Rival | undefined {
    return this.#rival;
  }

  /** `offered` is the healthy part of our own list, if we are registered. */
  observe(view: KubeletView, offered: readonly string[] | undefined): void {
    const { takenAt, otherPlugins } = view;
    this.#arrivals = new Map(otherPlugins.map((socket) => [socket, this.#arrivals.get(socket) ?? takenAt]));
    if (!offered) this.#agreedAt = -Infinity;
    else if (holdsExactly(view, this.#resource, offered)) this.#agreedAt = takenAt;

    const rival = this.#rival;
    const sockets = view.running ? this.#suspects(view) : (rival?.sockets ?? []);
    if (sockets.length > 0) {
      this.#rival = { sockets, firstSeenAt: rival?.firstSeenAt ?? takenAt, lastSeenAt: takenAt };
    } else if (rival) {
      // A brief sighting earns a brief wait: it may be only the kubelet's memory of our own last registration.
      const delay = Math.min(TAKEOVER_DELAY_MS, rival.lastSeenAt - rival.firstSeenAt);
      if (takenAt - rival.lastSeenAt >= delay) this.#rival = undefined;
    }
  }

  #suspects({ takenAt, otherPlugins, allocatable }: KubeletView): readonly string[] {
    const named = otherPlugins.filter((socket) => isNamedFor(this.#resource, socket));
    if (named.length > 0) return named;
    if (!allocatable) return otherPlugins.filter((socket) => this.#rival?.sockets.includes(socket));
    if (this.#agreedAt === takenAt || !allocatable.has(this.#resource)) return [];
    // A plugin that had long been there while our list stood serves something else.
    return otherPlugins.filter(
      (socket) => this.#agreedAt - (this.#arrivals.get(socket) ?? takenAt) < TAKEOVER_DELAY_MS,
    );
  }
}

/** Undefined if the kubelet would not say. */
export function holdsExactly(
  { allocatable }: KubeletView,
  resource: string,
  ids: readonly string[],
): boolean | undefined {
  if (!allocatable) return undefined;
  // A device on several NUMA nodes is listed once for each.
  const held = new Set(allocatable.get(resource));
  return held.size === ids.length && ids.every((id) => held.has(id));
}

function isNamedFor(resource: string, socket: string): boolean {
  const [domain, type] = resource.split('/');
  if (resource === 'nvidia.com/gpu' && /^nvidia(-gpu|GPU-\d+)?\.sock$/.test(socket)) return true;
  // Intel's convention, AMD's, and that of another Berth agent.
  return [`${domain}-${type}.sock`, `${domain}_${type}`, socketName(resource)].includes(socket);
}
