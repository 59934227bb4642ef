// What the families have in common when an object asks for their hardware to be set up.
import { setTimeout } from 'node:timers/promises';
import type { IntelOrder } from '../../../api/berth/device-orders.ts';
import type { Host } from '../../host.ts';

const EFFECT_TIMEOUT_MS = 5000;
const MAX_FILE_CHARACTERS = 256 * 1024;

/** Why an object's orders cannot be carried out. Unlike other errors, it does not fail a discovery. */
export class Refusal extends Error {}

export interface ConfigFile {
  name: string;
  text: string;
}

/** The node's own file, or else the one for all nodes. Undefined leaves it to the defaults. */
export function chooseFile({ kind, provisioning }: IntelOrder, nodeName?: string): ConfigFile | undefined {
  const { files = {}, fault } = provisioning ?? {};
  if (fault) throw new Refusal(fault);
  const family = kind.toLowerCase();
  const name = [`${family}-${nodeName}.conf`, `${family}.conf`].find((each) => Object.hasOwn(files, each));
  if (!name) {
    // Other nodes' and other families' files are none of this one's business, but a misnamed one was meant for it.
    const misnamed = Object.keys(files).find((key) => !/^(qat|dsa|iaa)(-.+)?\.conf$/.test(key));
    if (misnamed) throw new Refusal(`the ConfigMap has ${quote(misnamed)}, but no ${family}.conf`);
    return undefined;
  }
  const text = files[name] ?? '';
  if (text.length > MAX_FILE_CHARACTERS) throw new Refusal(`${name} is larger than 256 KiB`);
  return { name, text: text.replace(/^\uFEFF/, '') };
}

/** A user's value, short enough for a message. */
export function quote(value: unknown): string {
  const text = JSON.stringify(value) ?? 'nothing';
  return text.length > 60 ? `${text.slice(0, 60)}...` : text;
}

type Check = () => boolean | Promise<boolean>;

export async function comesTrue(check: Check, timeoutMs: number): Promise<boolean> {
  const deadline = performance.now() + timeoutMs;
  for (let pauseMs = 1; !(await check()); pauseMs = Math.min(2 * pauseMs, 100)) {
    if (performance.now() > deadline) return false;
    await setTimeout(pauseMs);
  }
  return true;
}

/** Writes an attribute unless `isDone`, and then sees to it that it is: a driver can accept a value and not act on it. */
export async function ensure(
  host: Host,
  path: string,
  value: string,
  isDone: Check = async () => (await host.poll(path)) === value,
): Promise<void> {
  if (await isDone()) return;
  await host.write(path, value);
  if (!(await comesTrue(isDone, EFFECT_TIMEOUT_MS)))
    throw new Error(`writing ${value} to ${path} had no effect`);
}
