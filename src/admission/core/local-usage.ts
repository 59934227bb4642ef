// Admission fair sharing: what each LocalQueue has used lately. It only orders workloads, so it is kept in floats.
import type { QueueConfig } from '../../api/kueue/config.ts';
import type { ResourceList } from '../../api/kueue/fields.ts';
import type { LocalQueue } from '../../api/kueue/kinds.ts';
import { formatResource, NANOS_PER_MILLI, parseQuantity } from '../../api/quantity.ts';
import { type Amounts, nanosPerAmount, roundedUp } from '../amounts.ts';

export interface Consumed {
  /** Rounded up to whole amounts. */
  resources: Amounts;
  /** To a thousandth, for a status: a tenth of a GPU must not come back as a whole one. */
  list: ResourceList;
  at: number;
  usage: number;
}

interface History {
  weight: number;
  /** In whole units, such as cores and bytes. */
  consumed: Map<string, number>;
  at: number | undefined;
  usage: number;
}

export class LocalUsage {
  readonly #config: QueueConfig['admissionFairSharing'];
  readonly #histories = new Map<string, History>();

  constructor({ admissionFairSharing }: QueueConfig) {
    this.#config = admissionFairSharing;
  }

  get enabled(): boolean {
    return this.#config !== undefined;
  }

  /** Reads the stored status only when the LocalQueue is new here. Says whether its weight changed. */
  set(key: string, queue: LocalQueue | undefined): boolean {
    if (!queue || !this.#config) return this.#histories.delete(key);
    const weight = unitsIn(queue.spec?.fairSharing?.weight) ?? 1;
    const known = this.#histories.get(key);
    if (known?.weight === weight) return false;
    const history = { ...(known ?? storedHistory(queue)), weight };
    this.#histories.set(key, history);
    this.#weigh(history);
    return true;
  }

  of(key: string): number {
    return this.#histories.get(key)?.usage ?? 0;
  }

  /** An admission counts at once, or one LocalQueue would win every turn until the next sample. */
  admit(key: string, amounts: Amounts): void {
    const history = this.#histories.get(key);
    if (history && this.#config)
      this.#blend(history, 1, amounts, this.#decay(this.#config.samplingIntervalMs));
  }

  sample(now: number, inUseBy: (key: string) => Amounts): void {
    for (const [key, history] of this.#histories) {
      const decay = this.#decay(Math.max(0, now - (history.at ?? now)));
      this.#blend(history, 1 - decay, inUseBy(key), decay);
      history.at = now;
    }
  }

  consumedBy(key: string): Consumed | undefined {
    const history = this.#histories.get(key);
    if (history?.at === undefined) return undefined;
    const nanos = [...history.consumed].map(
      ([name, units]) => [name, BigInt(Math.round(units * 1000)) * NANOS_PER_MILLI] as const,
    );
    return {
      resources: new Map(nanos.map(([name, each]) => [name, roundedUp(name, each)])),
      list: Object.fromEntries(
        nanos.map(([name, each]) => [name, formatResource({ nanos: each, notation: 'decimal' })]),
      ),
      at: history.at,
      usage: history.usage,
    };
  }

  #decay(elapsedMs: number): number {
    const halfLifeMs = this.#config?.halfLifeMs;
    return halfLifeMs ? 1 - 0.5 ** (elapsedMs / halfLifeMs) : 0;
  }

  #blend(history: History, keep: number, amounts: Amounts, add: number): void {
    const { consumed } = history;
    for (const [name, units] of consumed) consumed.set(name, units * keep);
    for (const [name, amount] of amounts) {
      const units = Number(amount * nanosPerAmount(name)) / 1e9;
      consumed.set(name, (consumed.get(name) ?? 0) + units * add);
    }
    this.#weigh(history);
  }

  #weigh(history: History): void {
    let sum = 0;
    for (const [name, units] of history.consumed)
      sum += units * (this.#config?.resourceWeights.get(name) ?? 1);
    history.usage = history.weight === 0 ? Number.MAX_VALUE : sum / history.weight;
  }
}

function storedHistory({ status }: LocalQueue): Omit<History, 'weight'> {
  const { consumedResources = {}, lastUpdate = '' } = status?.fairSharing?.admissionFairSharingStatus ?? {};
  return {
    consumed: new Map(Object.entries(consumedResources).map(([name, value]) => [name, unitsIn(value) ?? 0])),
    at: Date.parse(lastUpdate) || undefined,
    usage: 0,
  };
}

function unitsIn(value: string | number | undefined): number | undefined {
  const nanos = parseQuantity(String(value))?.nanos;
  return nanos === undefined || nanos < 0n ? undefined : Number(nanos) / 1e9;
}
