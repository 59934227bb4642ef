import type { NvmlGpu } from './nvml-report.ts';

// These blame the program that ran, not the GPU.
const APPLICATION_XIDS = new Set([13, 31, 43, 45, 68, 109]);
// The damage that these report lasts until the GPU is reset, however quiet it is.
const RESET_XIDS = new Set([64, 74, 95, 119, 120]);
const MEANINGS: Readonly<Record<number, string>> = {
  48: 'double-bit ECC error',
  63: 'memory is being retired or remapped',
  64: 'memory could not be retired or remapped',
  74: 'NVLink error',
  79: 'fallen off the bus',
  94: 'contained ECC error',
  95: 'uncontained ECC error',
  119: 'GSP timeout',
  120: 'GSP error',
};

const FALLEN_OFF_THE_BUS = 79;
const QUIET_PERIOD_MS = 5 * 60_000;

interface Incident {
  /** The first XID: those that follow are usually its consequences. */
  code: number;
  /** The first XID that calls for a reset. */
  resetCode?: number;
  lastAt: number;
  /** NVML can see the damage, and so can tell when it is mended. */
  confirmed: boolean;
}

/** Decides how long an XID keeps a GPU unhealthy. Times are on one monotonic clock, in milliseconds. */
export class XidLedger {
  readonly #incidents = new Map<string, Incident>();

  record(address: string, code: number, at: number): void {
    if (APPLICATION_XIDS.has(code)) return;
    const earlier = this.#incidents.get(slotOf(address));
    this.#incidents.set(slotOf(address), {
      code,
      confirmed: code === FALLEN_OFF_THE_BUS,
      ...earlier,
      resetCode: earlier?.resetCode ?? (RESET_XIDS.has(code) ? code : undefined),
      lastAt: at,
    });
  }

  /** Weighs what a probe that began at `probedAt` found. Nothing but a clean probe or a fresh driver ends an incident. */
  review(gpu: NvmlGpu, probedAt: number): void {
    const incident = this.#incidents.get(slotOf(gpu.address));
    if (!incident || probedAt < incident.lastAt) return;
    const quiet = probedAt - incident.lastAt >= QUIET_PERIOD_MS;
    const mayAwaitReset = incident.resetCode !== undefined && !gpu.needsNoRecovery;
    if (gpu.fault || gpu.repairPending) incident.confirmed = true;
    else if (incident.confirmed || (quiet && !mayAwaitReset)) this.forget(gpu.address);
  }

  forget(address: string): void {
    this.#incidents.delete(slotOf(address));
  }

  forgetAll(): void {
    this.#incidents.clear();
  }

  fault(address: string): string | undefined {
    const incident = this.#incidents.get(slotOf(address));
    if (!incident) return undefined;
    const { code, resetCode = code } = incident;
    return [...new Set([code, resetCode])].map(describe).join(', then ');
  }
}

function describe(code: number): string {
  return MEANINGS[code] ? `XID ${code}: ${MEANINGS[code]}` : `XID ${code}`;
}

// The kernel log leaves the function number out.
function slotOf(address: string): string {
  return address.replace(/\.\d$/, '');
}
