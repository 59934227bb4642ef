import { digestOf } from '../../api/digest.ts';
import type { DeviceClassMapping } from '../../api/kueue/config.ts';
import { parseQuantity } from '../../api/quantity.ts';
import type { ResourceSlice } from '../../kube/types.ts';
import { roundedUp } from '../amounts.ts';
import { compileSelector, type Device, scopeOf } from './selectors.ts';

/** For one search, in characters of selector times devices. */
const SEARCH_BUDGET = 2_000_000;
const MAX_REMEMBERED = 1000;

/** What the devices of a mapping with a counter cost, given its driver's slices as they are now. */
export class PriceList {
  /** The dearest first, so that a search which is cut short errs on the high side. */
  readonly #devices: (Device & { cost: bigint })[] = [];
  readonly #prices = new Map<string, bigint | undefined>();

  constructor({ name: resource, counter }: DeviceClassMapping, slices: readonly ResourceSlice[]) {
    if (!counter) return;
    const selects = compileSelector(counter.selector);
    for (const { spec } of slices) {
      for (const { attributes, capacity, consumesCounters = [] } of spec.devices ?? []) {
        for (const { counters } of consumesCounters) {
          const nanos = parseQuantity(counters[counter.name]?.value ?? '')?.nanos;
          if (nanos === undefined) continue;
          const cost = roundedUp(resource, nanos > 0n ? nanos : 0n);
          const device = { driver: spec.driver, attributes, capacity, cost };
          if (selects(scopeOf(device))) this.#devices.push(device);
        }
      }
    }
    this.#devices.sort((one, other) => Number(other.cost - one.cost));
  }

  /** The cost of the dearest device that these expressions may all select. */
  priceOf(expressions: readonly string[]): bigint | undefined {
    const key = digestOf(expressions);
    if (this.#prices.has(key)) return this.#prices.get(key);
    const selectors = expressions.map(compileSelector);
    const affordable = SEARCH_BUDGET / expressions.reduce((sum, { length }) => sum + length, 0);
    const found = this.#devices.find((device, index) => {
      const scope = scopeOf(device);
      return index >= affordable || selectors.every((selects) => selects(scope));
    });
    if (this.#prices.size >= MAX_REMEMBERED) this.#prices.clear();
    this.#prices.set(key, found?.cost);
    return found?.cost;
  }
}
