import { isDeepStrictEqual } from 'node:util';
import type { Host } from '../../hardware/host.ts';
import { messageOf } from '../../kube/errors.ts';
import type { Listing, Offer, Terms } from '../offers/offer.ts';
import { loadState, saveState, type State } from '../state-file.ts';
import { draName } from './names.ts';

export const LEDGER = '/var/lib/berth/dra.json';
const FORMAT = 1;

/** A device under the name that a slice has given it. */
export interface Entry {
  name: string;
  /** Its name when it is not shared, by which it is found whatever the policies have made of it since. */
  hardware: string;
  terms: Terms;
}

export interface ClaimedEntry extends Entry {
  request: string;
  adminAccess: boolean;
}

export interface ClaimName {
  uid: string;
  namespace: string;
  name: string;
}

/** One that was refused has no devices. The kubelet will still want to unprepare it. */
export interface Claim extends ClaimName {
  devices: readonly ClaimedEntry[];
}

export interface Records {
  claims: readonly Claim[];
  /** All that the API server's slices may list. */
  listed: readonly Entry[];
}

/** What DRA has given out or may yet give out. Each change is on the disk before anyone acts on it. */
export class Ledger {
  /** Why the saved records cannot be used. They are then never overwritten. */
  readonly damage: string | undefined;
  readonly #host: Host;
  readonly #onChange: () => void;
  #records: Records = { claims: [], listed: [] };

  constructor(host: Host, onChange: () => void) {
    this.#host = host;
    this.#onChange = onChange;
    try {
      const saved = loadState(host, LEDGER, [FORMAT]);
      if (saved) this.#records = recordsOf(saved);
    } catch (error) {
      this.damage = `cannot use ${LEDGER}: ${messageOf(error)}`;
    }
  }

  get claims(): Records['claims'] {
    return this.#records.claims;
  }

  get listed(): Records['listed'] {
    return this.#records.listed;
  }

  save(changes: Partial<Records>): void {
    const records = { ...this.#records, ...changes };
    if (isDeepStrictEqual(records, this.#records)) return;
    if (this.damage) throw new Error(this.damage);
    saveState(this.#host, LEDGER, { format: FORMAT, ...records });
    this.#records = records;
    this.#onChange();
  }
}

export function hardwareOf({ device, family }: Listing): string {
  return draName(device, family, undefined);
}

export function entryOf({ id, listing }: Offer): Entry {
  return {
    name: id,
    hardware: hardwareOf(listing),
    terms: { place: listing.place, replicas: listing.replicas },
  };
}

/** It becomes part of a file's name. */
export function isUid(uid: unknown): boolean {
  return typeof uid === 'string' && /^[a-z0-9][a-z0-9-]*$/i.test(uid);
}

function recordsOf({ claims, listed }: State): Records {
  const isClaim = (claim: Partial<Claim> | null): boolean => isUid(claim?.uid) && areEntries(claim?.devices);
  if (!(Array.isArray(claims) && claims.every(isClaim)) || !areEntries(listed))
    throw new Error('a record is incomplete');
  return { claims: claims as Claim[], listed };
}

function areEntries(entries: unknown): entries is Entry[] {
  const isEntry = (entry: Partial<Entry> | null): boolean =>
    typeof entry?.name === 'string' &&
    typeof entry.hardware === 'string' &&
    Number.isInteger(entry.terms?.replicas) &&
    (entry.terms?.place === null || typeof entry.terms?.place === 'string');
  return Array.isArray(entries) && entries.every(isEntry);
}
