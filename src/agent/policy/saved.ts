import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { PolicyIndex } from '../../api/berth/node-policy.ts';
import type { Host } from '../../hardware/host.ts';

export const SAVED_POLICY = '/var/lib/berth/policy.json';
const FORMAT = 1;

/** The part of the policy that serving the kubelet takes. The rest is of no use without the API server. */
export type ServingPolicy = Pick<PolicyIndex, 'devices'>;

/** Undefined if none was saved. Throws if the file cannot be used. */
export function loadPolicy(host: Host): ServingPolicy | undefined {
  if (!host.exists(SAVED_POLICY)) return undefined;
  const { format, devices } = JSON.parse(readFileSync(host.locate(SAVED_POLICY), 'utf8')) as Record<
    string,
    unknown
  >;
  if (format !== FORMAT)
    throw new Error(`its format is ${JSON.stringify(format)}, and this release reads ${FORMAT}`);
  if (devices !== undefined && (typeof devices !== 'object' || !devices))
    throw new Error('devices is not an object');
  return devices ? { devices: {} } : {};
}

/** A power cut leaves the old file or the new one. */
export function savePolicy(host: Host, policy: ServingPolicy): void {
  const path = host.locate(SAVED_POLICY);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.new`, `${JSON.stringify({ format: FORMAT, ...policy })}\n`, { flush: true });
  renameSync(`${path}.new`, path);
}
