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
 * live socket with the vendor's name, or by the kubelet holding devices that we did not list.
 */
export class RivalWatch {
  readonly #resource: string;
  #rival: Rival | undefined;

  constructor(resource: string) {
    this.#resource = resource;
  }

  get rival(): Rival | undefined {
    return this.#rival;
  }

  observe(view: KubeletView, listedIds: readonly string[]): void {
    const { takenAt } = view;
    const rival = this.#rival;
    const sockets = view.running ? this.#suspects(view, listedIds) : (rival?.sockets ?? []);
    if (sockets.length > 0) {
      this.#rival = { sockets, firstSeenAt: rival?.firstSeenAt ?? takenAt, lastSeenAt: takenAt };
    } else if (rival) {
      // A brief sighting earns a brief wait: it may be only the kubelet's memory of our own last registration.
      const delay = Math.min(TAKEOVER_DELAY_MS, rival.lastSeenAt - rival.firstSeenAt);
      if (takenAt - rival.lastSeenAt >= delay) this.#rival = undefined;
    }
  }

  #suspects({ otherPlugins, allocatable }: KubeletView, listedIds: readonly string[]): readonly string[] {
    const named = otherPlugins.filter((socket) => isNamedFor(this.#resource, socket));
    if (named.length > 0) return named;
    if (!allocatable) return otherPlugins.filter((socket) => this.#rival?.sockets.includes(socket));
    return allocatable.get(this.#resource)?.some((id) => !listedIds.includes(id)) ? otherPlugins : [];
  }
}

function isNamedFor(resource: string, socket: string): boolean {
  const [domain, type] = resource.split('/');
  if (resource === 'nvidia.com/gpu' && /^nvidia(-gpu|GPU-\d+)?\.sock$/.test(socket)) return true;
  // Intel's convention, AMD's, and that of another Berth agent.
  return [`${domain}-${type}.sock`, `${domain}_${type}`, socketName(resource)].includes(socket);
}
