import type { IntelOrder } from '../../../api/berth/device-orders.ts';
import type { Host } from '../../host.ts';
import { findFunctions, lackingDriver } from '../bus-search.ts';
import type { Device, Discovery, Family, FamilyOptions, UnservedHardware } from '../device.ts';
import { describePci, INTEL, readPciFunction } from '../pci.ts';
import { claimedBy } from './claims.ts';
import { optionsOf } from './sharing.ts';

const DLB_CLASS = '/sys/class/dlb2';
const DRIVER = 'dlb2';
const PF_ID = '2710';

/** Intel's Dynamic Load Balancer. */
export function intelDlbs(host: Host, options: FamilyOptions): Family {
  const wanting = (): readonly IntelOrder[] => options.orders().intel?.Dlb ?? [];
  return {
    name: 'intel-dlb',
    drivers: [DRIVER],
    catalogue: DLB_CLASS,
    labelPrefixes: [],
    claims: ({ driver }) => driver === DRIVER,
    ordersThatMatter: (orders) => optionsOf('Dlb', orders),
    dormant: () => wanting().length === 0,
    discover: () => discover(host, claimedBy(wanting())),
  };
}

async function discover(host: Host, claim: Pick<Device, 'claimants'>): Promise<Discovery> {
  const devices: Device[] = [];
  const unserved: UnservedHardware[] = [];
  for (const name of host.list(DLB_CLASS, /^dlb\d+$/)) {
    const pci = await readPciFunction(host, `${DLB_CLASS}/${name}/device`);
    // Only a physical function has this attribute.
    const virtualFunctions = await host.attribute(`${pci.directory}/sriov_numvfs`);
    if (virtualFunctions !== undefined && virtualFunctions !== '0') {
      unserved.push({ ...describePci(pci), reason: 'it is divided into SR-IOV virtual functions' });
      continue;
    }
    const node = `/dev/${name}`;
    const parent = host.linkName(`${pci.directory}/physfn`);
    devices.push({
      ...describePci(pci),
      ...claim,
      resource: `dlb.intel.com/${virtualFunctions === undefined ? 'vf' : 'pf'}`,
      id: node,
      place: [parent ?? [], pci.address ?? name].flat().join('/'),
      grant: { nodes: [node] },
      requiredPaths: [node],
      pci,
    });
  }
  if (devices.length + unserved.length > 0) return { devices, unserved };
  return { devices, unserved: lackingDriver(await findFunctions(host, INTEL, [PF_ID]), DRIVER) };
}
