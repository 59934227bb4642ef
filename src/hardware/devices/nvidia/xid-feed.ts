import { isDeepStrictEqual } from 'node:util';
import type { Host } from '../../host.ts';
import { KernelLog } from '../../kernel-log.ts';
import { NvmlProcess } from './nvml-process.ts';
import type { XidEvent } from './nvml-report.ts';
import type { XidLedger } from './xids.ts';

// Anchored, because other kernel messages quote names that a pod can choose.
const XID = /^NVRM: Xid \(PCI:(?<address>[0-9a-f:.]+)(?: GPU-I:(?<instance>\d+))?[^)]*\): (?<code>\d+)/;
const DRIVER_LOADED = /^NVRM: loading NVIDIA UNIX/;
// XID 154 announces each change of the recovery action, the all-clear included.
const ALL_CLEAR = /: 154,.* to 0x0 \(None\)/;
const RESTART_DELAY_MS = 30_000;

/**
 * Brings XIDs to a ledger. The kernel log is the better source: it needs no process holding the GPUs open,
 * and it remembers what happened while the agent was away. Without it, a resident child listens to NVML.
 */
export class XidFeed {
  readonly #host: Host;
  readonly #ledger: XidLedger;
  #log: KernelLog | undefined;
  #wanted: { library: string; gpus: string } | undefined;
  #listener: NvmlProcess<XidEvent> | undefined;
  #lastFailure: { reason: string; at: number } | undefined;

  constructor(host: Host, ledger: XidLedger) {
    this.#host = host;
    this.#ledger = ledger;
  }

  get listenerIsDown(): boolean {
    return this.#lastFailure !== undefined;
  }

  /** Opens the kernel log if it can, and records the XIDs that it still holds. */
  async openKernelLog(): Promise<void> {
    if (this.#log) return;
    const uptime = Number.parseFloat((await this.#host.optionalText('/proc/uptime')) ?? '');
    this.#log = KernelLog.open(this.#host);
    this.#drain((secondsSinceBoot) => Math.max(0, uptime - secondsSinceBoot || 0) * 1000);
  }

  /** Says which GPUs to follow, should it take NVML to do so. Returns what stands in the way. */
  follow(library: string | undefined, addresses: readonly string[]): string | undefined {
    const wanted =
      !this.#log && library && addresses.length > 0 ? { library, gpus: addresses.join() } : undefined;
    if (!isDeepStrictEqual(wanted, this.#wanted)) {
      this.#stopListening();
      this.#wanted = wanted;
    }
    this.poll();
    if (this.#log || addresses.length === 0) return undefined;
    if (!library) return 'XIDs go unnoticed: there is neither /dev/kmsg nor NVML';
    return this.#lastFailure && `XIDs go unnoticed: the NVML listener failed: ${this.#lastFailure.reason}`;
  }

  /** Records the XIDs logged since the last call, or sees to it that the listener runs. */
  poll(): void {
    this.#drain(() => 0);
    const rested = performance.now() - (this.#lastFailure?.at ?? -Infinity) > RESTART_DELAY_MS;
    if (this.#wanted && !this.#listener && rested) this.#startListening(this.#wanted.library);
  }

  close(): void {
    this.#log?.close();
    this.#log = this.#wanted = undefined;
    this.#stopListening();
  }

  #drain(ageMs: (secondsSinceBoot: number) => number): void {
    for (const { text, secondsSinceBoot } of this.#log?.news() ?? []) {
      const { address, instance, code } = XID.exec(text)?.groups ?? {};
      if (DRIVER_LOADED.test(text)) this.#ledger.forgetAll();
      else if (address && !ALL_CLEAR.test(text)) {
        const event = { address, code: Number(code), gpuInstance: instance ? Number(instance) : undefined };
        this.#ledger.record(event, performance.now() - ageMs(secondsSinceBoot));
      }
    }
  }

  #startListening(library: string): void {
    const listener = new NvmlProcess<XidEvent>(['watch', library], (event) =>
      this.#ledger.record(event, performance.now()),
    );
    this.#listener = listener;
    this.#lastFailure = undefined;
    void listener.ended.then((reason = 'it ended') => {
      if (this.#listener !== listener) return;
      this.#listener = undefined;
      this.#lastFailure = { reason, at: performance.now() };
    });
  }

  #stopListening(): void {
    this.#listener?.kill();
    this.#listener = this.#lastFailure = undefined;
  }
}
