import type { Host } from '../../host.ts';
import type { Device, FamilyOptions, Faults, Readings } from '../device.ts';
import { NvmlProbe } from './nvml-probe.ts';
import { findNvmlLibrary } from './nvml-process.ts';
import { type NvmlGpu, type NvmlReport, VERSION_MISMATCH } from './nvml-report.ts';
import { NvmlSampler } from './nvml-sampler.ts';
import { PROC_GPUS, readDriverVersion, readProcGpu } from './proc.ts';
import { XidFeed } from './xid-feed.ts';
import { XidLedger } from './xids.ts';

export const CONTROL_NODE = '/dev/nvidiactl';
// After a reboot the kubelet rejects pods whose devices are not listed yet, so the agent does not wait long for NVML.
const AGENT_PATIENCE_MS = 3000;
// Without persistence mode the library takes seconds to wake each GPU.
const NVML_DEADLINE_MS = 60_000;

export type Gpu = NvmlGpu & { excluded?: boolean };

export interface Survey {
  driverVersion?: string;
  cudaVersion?: number;
  problems: string[];
}

/**
 * One picture of the GPUs from the driver's three voices: /proc, NVML and XIDs. What has been learnt of a GPU
 * is kept while the driver lists it, because a lost or idle one no longer says who it is.
 */
export class NvidiaDriver {
  readonly #host: Host;
  readonly #resident: boolean;
  readonly #probe: NvmlProbe;
  readonly #sampler = new NvmlSampler();
  readonly #xids = new XidLedger();
  readonly #feed: XidFeed;
  #gpus = new Map<string, Gpu>();
  #library: string | undefined;
  #lastReport: NvmlReport | undefined;
  #nvmlFailure: string | undefined = 'it has not answered yet';
  /** Some sandboxes pass the device nodes through and hide /proc. */
  #procMayBeHidden = true;
  /** NVIDIA's container runtime starts no container in this state. */
  #mismatched = false;

  constructor(host: Host, { resident }: FamilyOptions) {
    this.#host = host;
    this.#resident = resident;
    this.#probe = new NvmlProbe({
      patienceMs: resident ? AGENT_PATIENCE_MS : 2 * NVML_DEADLINE_MS,
      deadlineMs: NVML_DEADLINE_MS,
    });
    this.#feed = new XidFeed(host, this.#xids);
  }

  /** As of the last survey, in bus order. */
  get gpus(): Gpu[] {
    return [...this.#gpus.values()];
  }

  /** Changes when a survey would find something new. Device nodes appear only when something first uses the driver. */
  get signature(): string {
    const loaded = this.#host.exists(PROC_GPUS) || this.#host.exists(CONTROL_NODE);
    return loaded ? this.#host.list('/dev', /^nvidia/).join() : '';
  }

  /** Changes when a child process has answered late, become overdue, or failed. */
  get progress(): string {
    return [this.#probe.lateResults, this.#probe.delay, this.#feed.listenerIsDown].join();
  }

  async survey(): Promise<Survey> {
    const listed = this.#host.list(PROC_GPUS);
    // Device nodes outlive the driver, so they prove nothing where /proc has been seen.
    if (this.#host.exists(PROC_GPUS)) this.#procMayBeHidden = false;
    if (listed.length === 0 && !(this.#procMayBeHidden && this.#host.exists(CONTROL_NODE))) {
      this.#replaceGpus(new Map());
      this.#feed.follow(undefined, []);
      return { problems: [] };
    }

    const gpus = new Map<string, Gpu>();
    for (const address of listed) gpus.set(address, await this.#readFromProc(address));
    await this.#feed.openKernelLog();

    const moduleVersion = await readDriverVersion(this.#host);
    const library = findNvmlLibrary(this.#host, moduleVersion);
    const failure = library ? await this.#askNvml(library, gpus) : 'libnvidia-ml.so.1 was not found';
    this.#library = library;
    this.#mismatched = failure === VERSION_MISMATCH;
    this.#replaceGpus(gpus);

    const problems = [
      failure && `NVML is unavailable, so GPUs are listed with what is known without it: ${failure}`,
      this.#resident && this.#feed.follow(library, [...gpus.keys()]),
    ];
    return {
      driverVersion: moduleVersion ?? this.#lastReport?.driverVersion,
      cudaVersion: this.#lastReport?.cudaVersion,
      problems: problems.filter((problem) => typeof problem === 'string'),
    };
  }

  faults(devices: readonly Device[]): Faults {
    this.#feed.poll();
    const faults = new Map<string, string>();
    for (const { id, address = '' } of devices) {
      const fault =
        this.#xids.fault(address) ?? (this.#mismatched ? VERSION_MISMATCH : this.#gpus.get(address)?.fault);
      if (fault) faults.set(id, fault);
    }
    return faults;
  }

  async measure(devices: readonly Device[]): Promise<Readings> {
    return this.#library === undefined ? new Map() : this.#sampler.sample(this.#library, devices);
  }

  close(): void {
    this.#sampler.close();
    this.#probe.close();
    this.#feed.close();
  }

  async #readFromProc(address: string): Promise<Gpu> {
    const known = this.#gpus.get(address);
    const {
      uuid = known?.uuid,
      name,
      minor = known?.minor,
      excluded,
    } = await readProcGpu(this.#host, address);
    const same = uuid === known?.uuid ? known : undefined;
    return { ...same, address, uuid, name: same?.name ?? name, minor, excluded };
  }

  /** Adds NVML's facts to `gpus`, or returns why it could not. */
  async #askNvml(library: string, gpus: Map<string, Gpu>): Promise<string | undefined> {
    const procIsHidden = gpus.size === 0;
    const wanted = [...gpus.values()].filter((gpu) => !gpu.excluded).map((gpu) => gpu.address);
    const result = await this.#probe.ask(library, wanted);
    if (!result || 'failure' in result) {
      if (procIsHidden) for (const [address, gpu] of this.#gpus) gpus.set(address, gpu);
      this.#nvmlFailure = result?.failure ?? this.#nvmlFailure ?? this.#probe.delay;
      return this.#nvmlFailure;
    }

    this.#nvmlFailure = undefined;
    this.#lastReport = result.report;
    this.#feed.poll();
    for (const gpu of result.report.gpus) {
      const earlier = gpus.get(gpu.address);
      if (!earlier && !procIsHidden) continue;
      const kept = gpu.fault ? earlier : { uuid: earlier?.uuid, name: earlier?.name, minor: earlier?.minor };
      gpus.set(gpu.address, { ...kept, ...gpu });
      this.#xids.review(gpu, result.startedAt);
    }
    return undefined;
  }

  #replaceGpus(gpus: Map<string, Gpu>): void {
    // If one that left comes back, the driver will have initialised it afresh.
    this.#feed.poll();
    for (const address of this.#gpus.keys()) if (!gpus.has(address)) this.#xids.forget(address);
    this.#gpus = gpus;
  }
}
