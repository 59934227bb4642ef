import type { Host } from '../host.ts';
import type { Labels } from '../findings.ts';
import type { PciFunction } from './pci.ts';

/** What is known of a piece of hardware, whether or not it can be served. */
export interface Hardware {
  /** The PCI address. Partitions of one card share it. */
  address?: string;
  /** `vendor:device`, as lspci writes it. */
  pciId?: string;
  model?: string;
  memoryBytes?: number;
  numaNode: number | null;
  /** Names the NVLink island or XGMI hive it belongs to. */
  fabric?: string;
  /** Facts that only its family has. */
  details?: Readonly<Record<string, unknown>>;
}

export interface UnservedHardware extends Hardware {
  reason: string;
}

/** What a container receives with a device. Paths are the same on the host and in the container. */
export interface Grant {
  nodes: readonly string[];
  readOnlyMounts?: readonly string[];
  /** Where a container's devices set the same variable, their values are joined by commas. */
  env?: Readonly<Record<string, string>>;
  /** Likewise, but left out for a container that has all of the resource's devices. */
  envUnlessAll?: Readonly<Record<string, string>>;
}

export interface Device extends Hardware {
  resource: string;
  id: string;
  grant: Grant;
  /** Paths that exist for as long as the device is usable. */
  requiredPaths: readonly string[];
  pci?: PciFunction;
  /** The number of direct fabric links to each peer, by the peer's address. */
  links?: Readonly<Record<string, number>>;
  /** Set where a container can use only devices at consecutive positions. */
  row?: {
    position: number;
    /** If set, the only lengths that such a run can have. It starts at a multiple of its length. */
    blocks?: readonly number[];
  };
  /** Why the device is unhealthy; absent while it is healthy. */
  fault?: string;
}

export interface Discovery {
  devices: readonly Device[];
  unserved?: readonly UnservedHardware[];
  labels?: Labels;
  /** Set when some of the family's facts could not be had, so that its labels may be incomplete. */
  incomplete?: boolean;
  problems?: readonly string[];
}

/** Reasons by device ID. */
export type Faults = ReadonlyMap<string, string>;

/** What a device is doing. A figure that the driver does not give is left out, and is never zero. */
export interface Reading {
  /** The share of time for which it was busy, from 0 to 1. */
  utilization?: number;
  memoryUsedBytes?: number;
  temperatureCelsius?: number;
}

/** By device ID. */
export type Readings = ReadonlyMap<string, Reading>;

/** One kind of accelerator. A family only reports; shared code tracks its devices and serves them. */
export interface Family {
  readonly name: string;
  /** The kernel drivers it works with. */
  readonly drivers: readonly string[];
  /** The driver of its cards' other PCI functions, which are no devices of their own. */
  readonly managementDriver?: string;
  /** The directory in which those drivers list their devices. */
  readonly catalogue: string;
  readonly labelPrefixes: readonly string[];
  claims(pci: PciFunction): boolean;
  /** Called every second. A new value asks for a discovery, as does a change to the catalogue's listing. */
  signature?(): string;
  /** Likewise, for work that outlasts a discovery. A new value asks for one more, but does not reset the backoff. */
  progress?(): string;
  discover(): Promise<Discovery>;
  /** Called every second, and after each discovery; calls may overlap. Missing paths and drivers are checked elsewhere. */
  faults?(devices: readonly Device[]): Faults | Promise<Faults>;
  /** Called only for a scrape; calls never overlap. `cardByCard` in sensors.ts makes one that reads sysfs. */
  measure?(devices: readonly Device[]): Promise<Readings>;
  /** If set, `measure` is called far less often, and only for healthy devices that are in use. */
  readonly costlyToMeasure?: boolean;
  /** May be called more than once. */
  close?(): void;
}

export interface FamilyOptions {
  /** Whether the caller keeps watching, as the agent does, or takes a single look. */
  resident: boolean;
}

export type FamilyFactory = (host: Host, options: FamilyOptions) => Family;
