// QAT, DSA, IAA and DLB are served only on request, and all of a node's hardware goes by one object.
import { abridged } from '../../../api/abridged.ts';
import type { IntelKind, IntelOrder } from '../../../api/berth/device-orders.ts';
import type { Host } from '../../host.ts';
import type { Chore, Device, Discovery, Family, FamilyOptions, UnservedHardware } from '../device.ts';
import { sourceOf } from '../orders.ts';
import { describePci, type PciFunction } from '../pci.ts';
import { claimedBy } from './claims.ts';
import { Refusal } from './provisioning.ts';
import { optionsOf } from './sharing.ts';

const MOST_REASONS = 3;
const WRITTEN_TREES = ['/sys/bus', '/sys/devices'];
const LISTING_INTERVAL_MS = 5000;

export type Task = Omit<Chore, 'source' | 'domain'>;

/** What one look at the hardware finds, under the object that governs it. */
export class Survey {
  readonly host: Host;
  readonly order: IntelOrder;
  readonly domain: string;
  readonly devices: Device[] = [];
  readonly unserved: UnservedHardware[] = [];
  readonly #chores: Chore[] = [];
  readonly #refusals = new Set<string>();

  constructor(host: Host, order: IntelOrder) {
    this.host = host;
    this.order = order;
    this.domain = `${order.kind.toLowerCase()}.intel.com`;
  }

  leaveOut(pci: PciFunction, reason: string): void {
    this.unserved.push({ ...describePci(pci), reason });
  }

  refuse(reason: string): void {
    this.#refusals.add(reason);
  }

  /** The result of the work, or undefined if it was refused. */
  async attempt<T>(work: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.refuse(error.message);
      return undefined;
    }
  }

  /** Makes chores of the tasks that are found, and returns them. Undefined if they were refused. */
  plan(find: () => Promise<(Task | undefined)[]>): Promise<Task[] | undefined> {
    return this.attempt(async () => {
      const tasks = (await find()).filter((task) => task !== undefined);
      // A chore that can never be done would keep working hardware withheld for good.
      const readOnly = tasks.length > 0 && WRITTEN_TREES.find((path) => !this.host.isWritable(path));
      if (readOnly) throw new Refusal(`no hardware can be changed, since the agent cannot write ${readOnly}`);
      for (const task of tasks)
        this.#chores.push({ ...task, domain: this.domain, source: sourceOf(this.order) });
      return tasks;
    });
  }

  conclude(wanting: readonly IntelOrder[]): Discovery {
    const reasons = abridged([...this.#refusals], MOST_REASONS, (more) => more);
    return {
      devices: this.devices.map((device) => ({ ...device, ...claimedBy(wanting) })),
      unserved: this.unserved,
      chores: this.#chores,
      refusals: reasons.length > 0 ? { [sourceOf(this.order)]: reasons.join('; ') } : undefined,
    };
  }
}

/** The part of a family that follows the objects of its kind. */
export function onRequest(
  host: Host,
  options: FamilyOptions,
  kind: IntelKind,
  take: (survey: Survey) => Promise<void>,
): Pick<Family, 'name' | 'labelPrefixes' | 'ordersThatMatter' | 'dormant' | 'discover'> {
  const wanting = (): readonly IntelOrder[] => options.orders().intel?.[kind] ?? [];
  return {
    name: `intel-${kind.toLowerCase()}`,
    labelPrefixes: [],
    ordersThatMatter: (orders) => [optionsOf(kind, orders), orders.intel?.[kind]?.[0]?.provisioning],
    dormant: () => wanting().length === 0,
    async discover() {
      const orders = wanting();
      if (!orders[0]) return { devices: [] };
      const survey = new Survey(host, orders[0]);
      await take(survey);
      return survey.conclude(orders);
    },
  };
}

/** A signature of folders that are too many or too large to list every second. Losses show sooner, in health. */
export function seldomListed(host: Host, folders: () => readonly string[]): () => string {
  let last = { at: -Infinity, listing: '' };
  return () => {
    const at = performance.now();
    if (at - last.at >= LISTING_INTERVAL_MS) {
      const listings = folders().map((folder) => host.list(folder));
      last = { at, listing: listings.join(';') };
    }
    return last.listing;
  };
}
