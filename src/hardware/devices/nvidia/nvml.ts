import koffi, { type LibraryHandle } from 'koffi';
import { hex } from '../pci.ts';
import {
  type MigInstance,
  type NvmlGpu,
  type NvmlReading,
  type NvmlReport,
  NVSWITCH,
  VERSION_MISMATCH,
  type XidEvent,
} from './nvml-report.ts';

// Numbers, sizes and offsets are those of nvml.h on 64-bit little-endian machines.
const SUCCESS = 0;
const TIMEOUT = 10;
const FUNCTION_NOT_FOUND = 13;
const LIB_RM_VERSION_MISMATCH = 18;
const FATAL_STATUSES: Readonly<Record<number, string>> = {
  8: 'its power cables are not attached properly',
  11: 'the driver cannot receive its interrupts',
  15: 'it has fallen off the bus',
  16: 'it needs a reset',
};
const RECOVERY_ACTION_FIELD = 230;
const RECOVERY_ACTIONS = [
  '',
  'a GPU reset',
  'a reboot',
  'its peer traffic to be drained',
  'a drain and a GPU reset',
];
const XID_EVENT = 8n;
const NO_INSTANCE = 0xffff_ffff;
const MAX_PROFILE_KINDS = 32;
const MAX_NVLINKS = 36;
const REMOTE_IS_SWITCH = 2;
const VIRTUALIZATION_VGPU = 2;
const FABRIC_READY = 3;
const TEMPERATURE_OF_DIE = 0;
const SIZE = {
  text: 96,
  memory: 24,
  memoryV2: 40,
  utilization: 8,
  pciInfo: 68,
  fieldValue: 40,
  attributes: 40,
  gpuInstanceInfo: 24,
  profileInfo: 48,
  fabricInfo: 28,
  event: 32,
};

/** A number goes as `unsigned int`, a bigint as a handle or 64-bit mask, and a buffer receives a result. */
type Argument = number | bigint | string | Buffer;
type NativeFunction = (...args: Argument[]) => number;

/** NVIDIA's management library. Any call may hang or crash, so only a child process loads it. */
export class Nvml {
  readonly #library: LibraryHandle;
  readonly #functions = new Map<string, NativeFunction>();
  /** The fault that a status code revealed since this was last cleared. */
  #fault: string | undefined;

  constructor(path: string) {
    this.#library = koffi.load(path);
    this.#require('nvmlInit_v2');
  }

  /** Asks for `addresses` by name as well, because the library cannot say where a lost GPU was. */
  report(addresses: readonly string[]): NvmlReport {
    return {
      driverVersion: this.#text('nvmlSystemGetDriverVersion'),
      cudaVersion: this.#number('nvmlSystemGetCudaDriverVersion'),
      gpus: [...new Set([...addresses, ...this.#listAddresses()])].map((address) => this.#describe(address)),
    };
  }

  measure(address: string): NvmlReading {
    const gpu = this.#handle('nvmlDeviceGetHandleByPciBusId_v2', address);
    if (gpu === undefined) return { address };
    const rates = this.#struct(SIZE.utilization, 'nvmlDeviceGetUtilizationRates', gpu);
    return {
      address,
      utilization: rates && rates.readUInt32LE() / 100,
      memoryUsedBytes: this.#allocatedBytes(gpu),
      temperatureCelsius: this.#number('nvmlDeviceGetTemperature', gpu, TEMPERATURE_OF_DIE),
    };
  }

  /** Blocks for each next critical event; yields nothing for each second without one. */
  *xids(): Generator<XidEvent | undefined> {
    const set = Buffer.alloc(8);
    this.#require('nvmlEventSetCreate', set);
    const addresses = new Map<bigint, string>();
    for (const address of this.#listAddresses()) {
      const gpu = this.#handle('nvmlDeviceGetHandleByPciBusId_v2', address);
      if (gpu === undefined) continue;
      addresses.set(gpu, address);
      this.#call('nvmlDeviceRegisterEvents', gpu, XID_EVENT, set.readBigUInt64LE());
    }
    for (const event = Buffer.alloc(SIZE.event); ;) {
      const status = this.#call('nvmlEventSetWait_v2', set.readBigUInt64LE(), event, 1000);
      if (status !== SUCCESS && status !== TIMEOUT) throw this.#failure('nvmlEventSetWait_v2', status);
      const address = status === SUCCESS ? addresses.get(event.readBigUInt64LE(0)) : undefined;
      const [code, instance] = [Number(event.readBigUInt64LE(16)), event.readUInt32LE(24)];
      yield address
        ? { address, code, gpuInstance: instance === NO_INSTANCE ? undefined : instance }
        : undefined;
    }
  }

  close(): void {
    this.#call('nvmlShutdown');
  }

  #listAddresses(): string[] {
    return range(this.#number('nvmlDeviceGetCount_v2') ?? 0).flatMap((index) => {
      const gpu = this.#handle('nvmlDeviceGetHandleByIndex_v2', index);
      return (gpu !== undefined && this.#address('nvmlDeviceGetPciInfo_v3', gpu)) || [];
    });
  }

  #describe(address: string): NvmlGpu {
    this.#fault = undefined;
    const gpu = this.#handle('nvmlDeviceGetHandleByPciBusId_v2', address);
    if (gpu === undefined) return { address, fault: this.#fault ?? 'NVML cannot open it' };

    const [major, minor] = this.#numbers(2, 'nvmlDeviceGetCudaComputeCapability', gpu);
    const [, , remapPending, remapFailed] = this.#numbers(4, 'nvmlDeviceGetRemappedRows', gpu);
    const memory = this.#struct(SIZE.memory, 'nvmlDeviceGetMemoryInfo', gpu);
    const facts = {
      address,
      uuid: this.#text('nvmlDeviceGetUUID', gpu),
      name: this.#text('nvmlDeviceGetName', gpu),
      minor: this.#number('nvmlDeviceGetMinorNumber', gpu),
      index: this.#number('nvmlDeviceGetIndex', gpu),
      memoryBytes: Number(memory?.readBigUInt64LE()) || undefined,
      computeCapability: major ? ([major, minor ?? 0] satisfies [number, number]) : undefined,
      virtual: this.#number('nvmlDeviceGetVirtualizationMode', gpu) === VIRTUALIZATION_VGPU,
      mig: this.#mig(gpu),
      nvlinks: this.#nvlinks(gpu),
      clique: this.#clique(gpu),
      repairPending: Boolean(remapPending || this.#number('nvmlDeviceGetRetiredPagesPendingStatus', gpu)),
    };
    const worn = remapFailed ? 'it has no spare memory rows left' : undefined;
    const action = this.#recoveryAction(gpu);
    const recovery = action
      ? `the driver asks for ${RECOVERY_ACTIONS[action] ?? `recovery action ${action}`}`
      : undefined;
    const errors = { 'recovery-action': recovery, 'row-remap': worn };
    return { ...facts, errors, needsNoRecovery: action === 0, fault: this.#fault };
  }

  /** The first version of this call counts the driver's own reserve as used. */
  #allocatedBytes(gpu: bigint): number | undefined {
    const memory = Buffer.alloc(SIZE.memoryV2);
    memory.writeUInt32LE(SIZE.memoryV2 | (2 << 24));
    if (this.#call('nvmlDeviceGetMemoryInfo_v2', gpu, memory) !== SUCCESS) return undefined;
    return Number(memory.readBigUInt64LE(32));
  }

  #recoveryAction(gpu: bigint): number | undefined {
    const field = Buffer.alloc(SIZE.fieldValue);
    field.writeUInt32LE(RECOVERY_ACTION_FIELD);
    if (this.#call('nvmlDeviceGetFieldValues', gpu, 1, field) !== SUCCESS) return undefined;
    return field.readUInt32LE(28) === SUCCESS ? field.readUInt32LE(32) : undefined;
  }

  #mig(gpu: bigint): NvmlGpu['mig'] {
    const [mode] = this.#numbers(2, 'nvmlDeviceGetMigMode', gpu);
    if (mode === undefined) return undefined;
    const slots = mode === 0 ? 0 : (this.#number('nvmlDeviceGetMaxMigDeviceCount', gpu) ?? 0);
    return {
      enabled: mode !== 0,
      instances: range(slots).flatMap((slot) => this.#instance(gpu, slot) ?? []),
    };
  }

  #instance(gpu: bigint, index: number): MigInstance | undefined {
    const device = this.#handle('nvmlDeviceGetMigDeviceHandleByIndex', gpu, index);
    if (device === undefined) return undefined;
    const attributes = this.#struct(SIZE.attributes, 'nvmlDeviceGetAttributes_v2', device);
    if (!attributes) return undefined;
    const count = (field: number): number => attributes.readUInt32LE(4 * field);
    const gpuInstance = this.#number('nvmlDeviceGetGpuInstanceId', device);
    return {
      uuid: this.#text('nvmlDeviceGetUUID', device),
      index,
      gpuInstance,
      computeInstance: this.#number('nvmlDeviceGetComputeInstanceId', device),
      profileKind: gpuInstance === undefined ? undefined : this.#profileKind(gpu, gpuInstance),
      memoryMiB: Number(attributes.readBigUInt64LE(32)),
      multiprocessors: count(0),
      engines: { copy: count(1), decoder: count(2), encoder: count(3), jpeg: count(4), ofa: count(5) },
      slices: { gi: count(6), ci: count(7) },
    };
  }

  /** An instance knows its profile by a number that differs between models. */
  #profileKind(gpu: bigint, gpuInstance: number): number | undefined {
    const handle = this.#handle('nvmlDeviceGetGpuInstanceById', gpu, gpuInstance);
    if (handle === undefined) return undefined;
    const id = this.#struct(SIZE.gpuInstanceInfo, 'nvmlGpuInstanceGetInfo', handle)?.readUInt32LE(12);
    if (id === undefined) return undefined;
    return range(MAX_PROFILE_KINDS).find(
      (kind) =>
        this.#struct(SIZE.profileInfo, 'nvmlDeviceGetGpuInstanceProfileInfo', gpu, kind)?.readUInt32LE() ===
        id,
    );
  }

  #nvlinks(gpu: bigint): string[] {
    return range(MAX_NVLINKS)
      .filter((link) => this.#number('nvmlDeviceGetNvLinkState', gpu, link))
      .flatMap((link) =>
        this.#number('nvmlDeviceGetNvLinkRemoteDeviceType', gpu, link) === REMOTE_IS_SWITCH
          ? NVSWITCH
          : (this.#address('nvmlDeviceGetNvLinkRemotePciInfo_v2', gpu, link) ?? []),
      );
  }

  #clique(gpu: bigint): string | undefined {
    const info = this.#struct(SIZE.fabricInfo, 'nvmlDeviceGetGpuFabricInfo', gpu);
    if (info?.[24] !== FABRIC_READY || info.readUInt32LE(16) !== SUCCESS) return undefined;
    const cluster = info.toString('hex', 0, 16);
    // A fabric that ends at the node's edge has no cluster.
    if (/^0+$/.test(cluster)) return undefined;
    return `${cluster.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')}.${info.readUInt32LE(20)}`;
  }

  #address(name: string, ...args: Argument[]): string | undefined {
    const info = this.#struct(SIZE.pciInfo, name, ...args);
    const [, domain, rest] = /^(\w+):(\w\w:\w\w\.\d)/.exec(info?.toString('latin1', 36) ?? '') ?? [];
    // NVML writes eight digits in upper case where the kernel writes at least four in lower case.
    return domain && rest && `${hex(Number.parseInt(domain, 16), 4)}:${rest.toLowerCase()}`;
  }

  #text(name: string, ...args: Argument[]): string | undefined {
    const result = Buffer.alloc(SIZE.text);
    if (this.#call(name, ...args, result, result.length) !== SUCCESS) return undefined;
    return result.toString().split('\0')[0];
  }

  #handle(name: string, ...args: Argument[]): bigint | undefined {
    return this.#struct(8, name, ...args)?.readBigUInt64LE();
  }

  #number(name: string, ...args: Argument[]): number | undefined {
    return this.#numbers(1, name, ...args)[0];
  }

  #numbers(count: number, name: string, ...args: Argument[]): number[] {
    const results = range(count).map(() => Buffer.alloc(4));
    return this.#call(name, ...args, ...results) === SUCCESS
      ? results.map((result) => result.readUInt32LE())
      : [];
  }

  #struct(size: number, name: string, ...args: Argument[]): Buffer | undefined {
    const result = Buffer.alloc(size);
    return this.#call(name, ...args, result) === SUCCESS ? result : undefined;
  }

  #require(name: string, ...args: Argument[]): void {
    const status = this.#call(name, ...args);
    if (status !== SUCCESS) throw this.#failure(name, status);
  }

  #failure(name: string, status: number): Error {
    if (status === LIB_RM_VERSION_MISMATCH) return new Error(VERSION_MISMATCH);
    return new Error(`${name}: ${String(this.#library.func('nvmlErrorString', 'str', ['int'])(status))}`);
  }

  #call(name: string, ...args: Argument[]): number {
    const native = this.#functions.get(name) ?? this.#bind(name, args);
    this.#functions.set(name, native);
    const status = native(...args);
    this.#fault ??= FATAL_STATUSES[status];
    return status;
  }

  #bind(name: string, args: readonly Argument[]): NativeFunction {
    try {
      return this.#library.func(name, 'int', args.map(nativeType)) as NativeFunction;
    } catch {
      // Older drivers lack the newer functions.
      return () => FUNCTION_NOT_FOUND;
    }
  }
}

function nativeType(argument: Argument): string {
  if (typeof argument === 'number') return 'uint32';
  if (typeof argument === 'bigint') return 'uint64';
  return typeof argument === 'string' ? 'str' : 'void *';
}

function range(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}
