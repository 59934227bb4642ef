// What Intel's init image does: the node's first load balancer gets one virtual function of a fixed size.
import type { Host } from '../../../host.ts';
import { type PciFunction, readPciFunction } from '../../pci.ts';
import { ensure, Refusal } from '../provisioning.ts';
import type { Task } from '../survey.ts';
import { PCI_DRIVERS } from '../vfio.ts';
import { type Balancer, DRIVER, PF_ID } from './balancers.ts';

const SHARES = {
  num_atomic_inflights: 2048,
  num_dir_credits: 2048,
  num_dir_ports: 8,
  num_hist_list_entries: 2048,
  num_ldb_credits: 8192,
  num_ldb_ports: 4,
  num_ldb_queues: 32,
  num_sched_domains: 32,
  num_sn0_slots: 2,
  num_sn1_slots: 2,
};

export async function divisionTask(host: Host, balancers: readonly Balancer[]): Promise<Task | undefined> {
  const [first] = balancers
    .filter(({ vfCount }) => vfCount !== undefined)
    .sort((one, other) => (one.place < other.place ? -1 : 1));
  if (!first || (await isDivided(host, first.pci))) return undefined;
  const { pci, place } = first;
  if (pci.device !== PF_ID)
    throw new Refusal(`${place} is not an 8086:${PF_ID}, the only model that Berth can divide`);
  return {
    purpose: `give ${place} a virtual function`,
    place,
    ids: balancers.filter((each) => each.place.startsWith(place)).map(({ node }) => node),
    async perform() {
      // The chore may have waited for long.
      if (!(await isDivided(host, pci))) await divide(host, pci);
    },
  };
}

/** Any division stands, except what `divide` leaves if it is cut short: one function with no driver or no share. */
async function isDivided(host: Host, { directory }: PciFunction): Promise<boolean> {
  const count = await host.attribute(`${directory}/sriov_numvfs`);
  if (count !== '1') return count !== '0';
  const driver = host.linkName(`${directory}/virtfn0/driver`);
  if (driver !== DRIVER) return driver !== undefined;
  return (await host.attribute(`${directory}/vf0_resources/num_sched_domains`)) !== '0';
}

async function divide(host: Host, { directory }: PciFunction): Promise<void> {
  await ensure(host, `${directory}/sriov_numvfs`, '1');
  const { address = '' } = await readPciFunction(host, `${directory}/virtfn0`);
  const isBound = (): boolean => host.linkName(`${directory}/virtfn0/driver`) === DRIVER;
  // A function's shares are locked while it has its driver.
  await ensure(host, `${PCI_DRIVERS}/${DRIVER}/unbind`, address, () => !isBound());
  for (const [name, share] of Object.entries(SHARES)) {
    const path = `${directory}/vf0_resources/${name}`;
    // One that somebody has set stays, and a driver may lack some.
    if ((await host.attribute(path)) === '0') await ensure(host, path, String(share));
  }
  await ensure(host, `${PCI_DRIVERS}/${DRIVER}/bind`, address, isBound);
}
