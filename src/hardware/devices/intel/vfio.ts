// Handing PCI functions to drivers in user space, and taking them back.
import type { Host } from '../../host.ts';
import type { Device } from '../device.ts';
import type { PciFunction } from '../pci.ts';
import { ensure, Refusal } from './provisioning.ts';

export const VFIO = 'vfio-pci';
export const PCI_DRIVERS = '/sys/bus/pci/drivers';

const NO_IOMMU_MODE = '/sys/module/vfio/parameters/enable_unsafe_noiommu_mode';
const DENY_LIST_OFF = '/sys/module/vfio_pci/parameters/disable_denylist';
/** vfio-pci turns these away, for their errata, unless it is told not to. */
const DENY_LIST = ['0443', '19e3', '37c9', '0b25'];

export type Access = Pick<Device, 'grant' | 'requiredPaths'>;

/** For a function that is bound to vfio-pci. A container finds its address in `variable`, followed by a number. */
export async function vfioAccess(
  host: Host,
  pci: PciFunction,
  variable: string,
): Promise<Access | undefined> {
  const group = host.linkName(`${pci.directory}/iommu_group`);
  if (group === undefined || !pci.address) return undefined;
  const unprotected = (await host.attribute(`${pci.directory}/iommu_group/name`)) === 'vfio-noiommu';
  const node = `/dev/vfio/${unprotected ? 'noiommu-' : ''}${group}`;
  return {
    grant: { nodes: [node, '/dev/vfio/vfio'], numberedEnv: { [variable]: pci.address } },
    requiredPaths: [node],
  };
}

/** Refuses a binding that is sure to fail, before the function has been taken from the driver that it has. */
export async function requireBindable(host: Host, pci: PciFunction, driver: string): Promise<void> {
  if (!host.exists(`${PCI_DRIVERS}/${driver}`)) throw new Refusal(`the driver ${driver} is not loaded`);
  if (driver !== VFIO) return;
  if (DENY_LIST.includes(pci.device ?? '') && (await host.attribute(DENY_LIST_OFF)) === 'N')
    throw new Refusal(`${VFIO} must be loaded with disable_denylist=1 to take an 8086:${pci.device}`);
  const hasGroup = host.linkName(`${pci.directory}/iommu_group`) !== undefined;
  if (!hasGroup && (await host.attribute(NO_IOMMU_MODE)) !== 'Y')
    throw new Refusal(`${VFIO} needs the IOMMU, which is off`);
}

/**
 * For when no pod holds the function, so that its user is the host. vfio-pci enables a function for as long as it
 * is open, and an unbinding would hang until then.
 */
export async function requireUnopened(host: Host, { directory, address }: PciFunction): Promise<void> {
  if (host.linkName(`${directory}/driver`) !== VFIO) return;
  if ((await host.attribute(`${directory}/enable`)) !== '0')
    throw new Error(`a process on the host has ${address} open through ${VFIO}`);
}

/** Goes on from wherever an earlier attempt stopped. */
export async function rebind(host: Host, pci: PciFunction, driver: string): Promise<void> {
  const { directory, address = '' } = pci;
  const bound = (): string | undefined => host.linkName(`${directory}/driver`);
  const former = bound();
  if (former === driver) return;
  // The chore may have waited for long, and the function was only found free to take from the driver it had then.
  if (former && former !== pci.driver) throw new Error(`${address} has meanwhile been bound to ${former}`);
  await requireUnopened(host, pci);

  // First, so that no other driver can take the function while it has none.
  await ensure(host, `${directory}/driver_override`, driver);
  if (former) await ensure(host, `${PCI_DRIVERS}/${former}/unbind`, address, () => bound() !== former);
  await ensure(host, `${PCI_DRIVERS}/${driver}/bind`, address, () => bound() === driver);
}
