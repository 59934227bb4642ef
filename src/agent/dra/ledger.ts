import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Host } from '../../hardware/host.ts';
import { messageOf } from '../../kube/errors.ts';
import type { Listing, Offer, Terms } from '../offers/offer.ts';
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

/**
 * What DRA has given out or may yet give out. Unlike with a StateFile, a change that cannot be saved fails, since
 * nothing else could tell the next run of it.
 */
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
      if (host.exists(LEDGER)) this.#records = parse(readFileSync(host.locate(LEDGER), 'utf8'));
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
    replaceFile(this.#host.locate(LEDGER), `${JSON.stringify({ format: FORMAT, ...records })}\n`);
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

/** A reader, even after a power cut, finds the old text or the new. */
export function replaceFile(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.new`, text, { flush: true });
  renameSync(`${path}.new`, path);
}

function parse(text: string): Records {
  const { format, claims, listed } = JSON.parse(text) as Partial<Records> & { format?: unknown };
  if (format !== FORMAT)
    throw new Error(`its format is ${JSON.stringify(format)}, and this release reads ${FORMAT}`);
  const isClaim = (claim: Partial<Claim> | null): boolean => isUid(claim?.uid) && areEntries(claim?.devices);
  if (!(Array.isArray(claims) && claims.every(isClaim)) || !areEntries(listed))
    throw new Error('a record is incomplete');
  return { claims, listed };
}

function areEntries(entries: unknown): entries is Entry[] {
  const isEntry = (entry: Partial<Entry> | null): boolean =>
    typeof entry?.name === 'string' &&
    typeof entry.hardware === 'string' &&
    Number.isInteger(entry.terms?.replicas) &&
    (entry.terms?.place === null || typeof entry.terms?.place === 'string');
  return Array.isArray(entries) && entries.every(isEntry);
}
