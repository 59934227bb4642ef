import { cpu } from './cpu/index.ts';
import { fake } from './fake.ts';
import { kernel } from './kernel.ts';
import { memory } from './memory.ts';
import { network } from './network.ts';
import { pci } from './pci.ts';
import type { FeatureSource } from './source.ts';
import { storage } from './storage.ts';
import { system } from './system.ts';
import { usb } from './usb.ts';

export { type CpuTopology, readCpuTopology } from './cpu/topology.ts';

/** The sources whose labels carry their name. `local` is the only other one. */
export const SOURCES: readonly FeatureSource[] = [
  cpu,
  fake,
  kernel,
  memory,
  network,
  pci,
  storage,
  system,
  usb,
];
