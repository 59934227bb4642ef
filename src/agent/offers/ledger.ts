import type { Logger } from 'pino';
import type { Host } from '../../hardware/host.ts';
import { messageOf } from '../../kube/errors.ts';
import { CHECKPOINT, readCheckpoint, readRegistered } from '../kubelet/checkpoint.ts';
import { StateFile, type StateLayout } from '../state-file.ts';
import type { Tenancy } from './guard.ts';
import { type Holding, keyOf, type Offer } from './offer.ts';
import { stemOf } from './recognition.ts';

const SAVED_HOLDINGS: StateLayout = { path: '/var/lib/berth/holdings.json', format: 1 };
// The kubelet writes its checkpoint within moments of our answer, unless the pod is rejected meanwhile.
const CHECKPOINT_PATIENCE_MS = 10_000;

/**
 * What the device-plugin API has given out. The kubelet's checkpoint says which IDs are held, and this adds what
 * the kubelet does not know: the hardware behind each, and among how many containers it was to be shared.
 */
export class Ledger {
  readonly #host: Host;
  readonly #file: StateFile<{ holdings: Holding[] }>;
  #holdings: Map<string, Holding>;
  readonly #grantedAt = new Map<string, number>();
  #trouble: string | undefined;

  constructor(host: Host, log: Logger) {
    this.#host = host;
    this.#file = new StateFile(host, SAVED_HOLDINGS, log);
    this.#holdings = new Map(this.#file.load()?.holdings.map((holding) => [keyOf(holding), holding]));
  }

  get holdings(): Holding[] {
    return [...this.#holdings.values()];
  }

  /** Those under which Berth has given out something that is still held. */
  get ownResources(): string[] {
    return this.holdings.filter(({ terms }) => terms?.place !== undefined).map(({ resource }) => resource);
  }

  /** Why it may be incomplete. */
  get trouble(): string | undefined {
    return this.#trouble;
  }

  /** Called as an allocation is answered, so it touches no file. */
  record({ listing: { resource, place, replicas }, id }: Offer): void {
    this.#holdings.set(keyOf({ resource, id }), { resource, id, terms: { place, replicas } });
    this.#grantedAt.set(keyOf({ resource, id }), performance.now());
  }

  /** After a reboot an ID such as `card0-0` can stand for another card. */
  follow(tenancies: readonly Tenancy[]): void {
    for (const { holding, offer } of tenancies) {
      const terms = this.#holdings.get(keyOf(holding))?.terms;
      if (!offer || terms?.place === undefined || terms.place === offer.listing.place) continue;
      this.#holdings.set(keyOf(holding), { ...holding, terms: { ...terms, place: offer.listing.place } });
    }
  }

  /** While the checkpoint cannot be read, nothing counts as freed. */
  refresh(): void {
    try {
      this.#holdings = this.#readHoldings();
      this.#trouble = undefined;
    } catch (error) {
      this.#trouble = `cannot read ${CHECKPOINT}: ${messageOf(error)}`;
    }
    this.#file.save({ holdings: this.holdings });
  }

  #readHoldings(): Map<string, Holding> {
    const holdings = new Map<string, Holding>();
    let registered: ReturnType<typeof readRegistered> | undefined;
    for (const { resource, ids } of readCheckpoint(this.#host)) {
      for (const id of ids) {
        const key = keyOf({ resource, id });
        const known = this.#holdings.get(key);
        if (!known) registered ??= readRegistered(this.#host);
        holdings.set(
          key,
          known ?? { resource, id, terms: { replicas: replicasOf(id, registered?.[resource] ?? []) } },
        );
      }
    }
    for (const [key, at] of this.#grantedAt) {
      const holding = this.#holdings.get(key);
      if (!holding || performance.now() - at > CHECKPOINT_PATIENCE_MS) this.#grantedAt.delete(key);
      else holdings.set(key, holding);
    }
    return holdings;
  }
}

/** How far another plugin shared a device, by its last list. If that has gone, no further than the ID itself shows. */
function replicasOf(id: string, registered: readonly string[]): number {
  const stem = stemOf(id);
  const own = stem === id ? 0 : Number(/\d+$/.exec(id)?.[0]);
  return Math.max(own + 1, registered.filter((other) => stemOf(other) === stem).length);
}
