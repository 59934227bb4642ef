import type { Host } from '../../host.ts';
import type { Device, FamilyOptions, Faults, Readings } from '../device.ts';
import { countsAsFault } from '../selection.ts';
import { NvmlProbe } from './nvml-probe.ts';
import { findNvmlLibrary } from './nvml-process.ts';
import { type NvmlGpu, type NvmlReport, VERSION_MISMATCH } from './nvml-report.ts';
import { NvmlSampler } from './nvml-sampler.ts';
import { isDivided, listAllInstances, PROC_GPUS, readDriverVersion, readProcGpu } from './proc.ts';
import { XidFeed } from './xid-feed.ts';
import { type Counts, XidLedger } from './xids.ts';

export const FAMILY = 'nvidia-gpu';
export const CONTROL_NODE = '/dev/nvidiactl';
// After a reboot the kubelet rejects pods whose devices are not listed yet, so the agent does not wait long for NVML.
const AGENT_PATIENCE_MS = 3000;
// Without persistence mode the library takes seconds to wake each GPU.
const NVML_DEADLINE_MS = 60_000;

export type Gpu = NvmlGpu & {
  excluded?: boolean;
  /** /proc lists a MIG instance of it. */
  divided?: boolean;
};

export interface Survey {
  driverVersion?: string;
  cudaVersion?: number;
  problems: string[];
  /** A GPU has been partitioned anew since NVML began its report. */
  outdated?: boolean;
}

/**
 * One picture of the GPUs from the driver's three voices: /proc, NVML and XIDs. What has been learnt of a GPU
 * is kept while the driver lists it, because a lost or idle one no longer says who it is.
 */
export class NvidiaDriver {
  readonly #host: Host;
  readonly #options: FamilyOptions;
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
  #partitioning = { listing: '', since: -Infinity };
  #reportedAt = Infinity;

  constructor(host: Host, options: FamilyOptions) {
    this.#host = host;
    this.#options = options;
    this.#probe = new NvmlProbe({
      patienceMs: options.resident ? AGENT_PATIENCE_MS : 2 * NVML_DEADLINE_MS,
      deadlineMs: NVML_DEADLINE_MS,
    });
    this.#feed = new XidFeed(host, this.#xids);
  }

  /** As of the last survey, in bus order. */
  get gpus(): Gpu[] {
    return [...this.#gpus.values()];
  }

  get loaded(): boolean {
    return this.#host.exists(PROC_GPUS) || this.#host.exists(CONTROL_NODE);
  }

  /** Changes when a survey would find something new. Device nodes appear only when something first uses the driver. */
  get signature(): string {
    return this.#host.list('/dev', /^nvidia/).join();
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
    const listing = listAllInstances(this.#host);
    if (listing !== this.#partitioning.listing) this.#partitioning = { listing, since: performance.now() };
    await this.#feed.openKernelLog();

    const moduleVersion = await readDriverVersion(this.#host);
    const library = findNvmlLibrary(this.#host, moduleVersion);
    const failure = library ? await this.#askNvml(library, gpus) : 'libnvidia-ml.so.1 was not found';
    this.#library = library;
    this.#mismatched = failure === VERSION_MISMATCH;
    this.#replaceGpus(gpus);

    const problems = [
      failure && `NVML is unavailable, so GPUs are listed with what is known without it: ${failure}`,
      this.#options.resident && this.#feed.follow(library, [...gpus.keys()]),
    ];
    return {
      driverVersion: moduleVersion ?? this.#lastReport?.driverVersion,
      cudaVersion: this.#lastReport?.cudaVersion,
      problems: problems.filter((problem) => typeof problem === 'string'),
      outdated: !failure && this.#reportedAt < this.#partitioning.since,
    };
  }

  faults(devices: readonly Device[]): Faults {
    this.#feed.poll();
    const faults = new Map<string, string>();
    for (const device of devices) {
      const fault = this.#faultOf(device);
      if (fault) faults.set(device.id, fault);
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

  #faultOf(device: Device): string | undefined {
    const { address = '', details } = device;
    const counts: Counts = (error, byDefault) =>
      countsAsFault(this.#options.orders(), FAMILY, device, error, byDefault);
    const { fault, errors = {} } = this.#gpus.get(address) ?? {};
    return (
      this.#xids.fault(address, details?.gpuInstance as number | undefined, counts) ??
      (this.#mismatched && counts('driver-mismatch', true) ? VERSION_MISMATCH : fault) ??
      Object.entries(errors).find(([error, reason]) => reason && counts(error, true))?.[1]
    );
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
    const divided = isDivided(this.#host, minor);
    return { ...same, address, uuid, name: same?.name ?? name, minor, excluded, divided };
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
    this.#reportedAt = result.startedAt;
    this.#feed.poll();
    for (const gpu of result.report.gpus) {
      const earlier = gpus.get(gpu.address);
      if (!earlier && !procIsHidden) continue;
      const { uuid, name, minor, divided, mig = gpu.mig } = earlier ?? {};
      // A GPU that fails halfway through a report seems to have no instances.
      gpus.set(gpu.address, gpu.fault ? { ...earlier, ...gpu, mig } : { uuid, name, minor, divided, ...gpu });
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
