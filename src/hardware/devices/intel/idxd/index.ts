import type { Host } from '../../../host.ts';
import type { Device, Family, FamilyFactory, FamilyOptions, Faults } from '../../device.ts';
import { INTEL } from '../../pci.ts';
import { onRequest, seldomListed } from '../survey.ts';
import { PCI_DRIVERS, VFIO } from '../vfio.ts';
import { type Accelerator, IdxdSurveyor } from './discovery.ts';
import { BUS_DRIVERS, IDXD, type Unit } from './units.ts';

const STATE_INTERVAL_MS = 5000;

/** Intel's Data Streaming Accelerator. */
export const intelDsas: FamilyFactory = (host, options) =>
  idxdFamily(host, options, { kind: 'Dsa', prefix: 'dsa', deviceIds: ['0b25', '11fb', '1212'] });

/** Intel's In-Memory Analytics Accelerator. */
export const intelIaas: FamilyFactory = (host, options) =>
  idxdFamily(host, options, { kind: 'Iaa', prefix: 'iax', deviceIds: ['0cfe', '1216'] });

function idxdFamily(host: Host, options: FamilyOptions, accelerator: Accelerator): Family {
  const { kind, prefix, deviceIds } = accelerator;
  let units: readonly Unit[] = [];
  let lastCheck: { at: number; faults: Promise<Faults> } | undefined;

  /** A queue is enabled by binding it to one of the bus's drivers, which lists it before it has made its node. */
  const watchedFolders = (): string[] => [
    ...host.list(BUS_DRIVERS).map((driver) => `${BUS_DRIVERS}/${driver}`),
    `/dev/${prefix}`,
    ...(kind === 'Dsa' ? [`${PCI_DRIVERS}/${VFIO}`] : []),
  ];

  function faults(devices: readonly Device[]): Promise<Faults> {
    const at = performance.now();
    if (!lastCheck || at - lastCheck.at >= STATE_INTERVAL_MS)
      lastCheck = { at, faults: halts(host, units, devices) };
    return lastCheck.faults;
  }

  return {
    ...onRequest(host, options, kind, async (survey) => {
      units = await new IdxdSurveyor(survey, accelerator).take(options.nodeName);
      lastCheck = undefined;
    }),
    drivers: kind === 'Dsa' ? [IDXD, VFIO] : [IDXD],
    catalogue: `${PCI_DRIVERS}/${IDXD}`,
    claims: ({ vendor, device = '' }) => vendor === INTEL && deviceIds.includes(device),
    signature: seldomListed(host, watchedFolders),
    faults,
  };
}

/** A device that halts keeps its drivers and its nodes, so only its state tells. */
async function halts(host: Host, units: readonly Unit[], devices: readonly Device[]): Promise<Faults> {
  const faults = new Map<string, string>();
  for (const { name, directory, address } of units) {
    const state = await host.poll(`${directory}/state`);
    if (state !== 'halted' && state !== 'disabled') continue;
    for (const device of devices)
      if (device.address === address) faults.set(device.id, `${name} is ${state}`);
  }
  return faults;
}
