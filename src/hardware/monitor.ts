import { FeatureTracker } from './feature-tracker.ts';
import type { FamilyFactory, FamilyOptions } from './devices/device.ts';
import { FAMILIES } from './devices/families.ts';
import type { UserOf } from './devices/meter.ts';
import type { DeviceOrders } from './devices/orders.ts';
import { FamilyTracker, type Measurements } from './devices/tracker.ts';
import type { WorkerTexts } from './features/settings.ts';
import type { Host } from './host.ts';
import { summarize, type Summary } from './summary.ts';

export interface MonitorOptions extends Pick<FamilyOptions, 'resident'> {
  /** For the feature `system.name`, and for orders that name nodes. The default is the host's name. */
  nodeName?: string;
  orders?: DeviceOrders;
  onChange?: () => void;
  families?: readonly FamilyFactory[];
}

/** A node's hardware. Each source is tracked apart, so that one that fails or hangs holds up no other. */
export class HardwareMonitor {
  readonly #host: Host;
  readonly #trackers: readonly FamilyTracker[];
  readonly #features: FeatureTracker;
  #deviceIds = '';
  #orders: DeviceOrders;

  constructor(host: Host, options: MonitorOptions) {
    const { resident, nodeName, orders = {}, onChange = () => {}, families = FAMILIES } = options;
    this.#host = host;
    this.#orders = orders;
    const familyOptions = { resident, nodeName, orders: () => this.#orders };
    const onFamilyChange = (): void => {
      this.#deviceIds = this.#trackers
        .flatMap(({ state }) => state.devices.map(({ id, fault }) => [id, fault]))
        .join();
      onChange();
    };
    this.#trackers = families.map(
      (create) => new FamilyTracker(host, create(host, familyOptions), onFamilyChange, orders),
    );
    this.#features = new FeatureTracker(host, { resident, nodeName }, onChange);
  }

  get summary(): Summary {
    return summarize(
      this.#trackers.map(({ state }) => state),
      this.#features.state,
    );
  }

  /**
   * Replaces both texts. If either has changed, the summary has the features pending, and knows none of them,
   * until they have been read under it. That starts at once, or with the first tick.
   */
  configure(texts: WorkerTexts): void {
    this.#features.configure(texts);
  }

  /** The summary has a family as outdated until it has been discovered under these. That starts with the next tick. */
  order(orders: DeviceOrders): void {
    this.#orders = orders;
    for (const tracker of this.#trackers) tracker.order(orders);
  }

  /** The same for one family whose hardware has just been changed. */
  reconsider(family: string): void {
    this.#trackers.find(({ state }) => state.family.name === family)?.reconsider();
  }

  /** Starts the probes that are due. Resolves when they have ended, which may be never, and does not reject. */
  async tick(): Promise<void> {
    const start = (): Promise<void>[] => [
      ...this.#trackers.map((tracker) => tracker.tick()),
      this.#features.tick(this.#deviceIds),
    ];
    await Promise.all(this.#host.inOneLook(start));
  }

  /** The devices' readings, which are no part of the summary. Resolves within a few seconds, and does not reject. */
  async measure(userOf: UserOf): Promise<Measurements> {
    const all = await Promise.all(this.#trackers.map((tracker) => tracker.measure(userOf)));
    return {
      measurements: all.flatMap(({ measurements }) => measurements),
      problems: all.flatMap(({ problems }) => problems),
    };
  }

  close(): void {
    for (const tracker of this.#trackers) tracker.close();
    this.#features.close();
  }
}
