import { digestOf } from '../../api/digest.ts';
import type { Device } from '../../hardware/devices/device.ts';
import { HOST_DEVICES } from '../../hardware/devices/host-devices.ts';

// With the hash and the ten digits that a replica can have, this fills a DNS label.
const MAX_READABLE = 43;

/** The kernel numbers cards in the order in which it probes them. In these IDs, an address can replace the number. */
const CARD_NUMBER = /^(card|accel)\d+(-0)?$|^\/dev\/dlb\d+$|(?<=wq)\d+(?=\.)/;
/** In these the number also tells a card's parts apart. After a renumbering they are missed, but not mistaken. */
const PART_NUMBER = /^(amdgpu_xcp[_.]|(dfl|intel-fpga)-(port|fme)\.)\d+$/;

/**
 * A device's name in its ResourceSlice. A claim keeps that name through a reboot, so it must go on meaning the
 * same hardware. Allocated claims hold these names: no release may change them.
 */
export function draName(device: Device, family: string, replica: number | undefined): string {
  const identity = [family, ...identityOf(device, family)];
  const words =
    identity
      .join('-')
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const readable = words.join('-').slice(0, MAX_READABLE).replace(/-$/, '');
  const name = `${readable}-${digestOf(identity).slice(0, 8)}`;
  return replica === undefined ? name : `${name}-${replica}`;
}

function identityOf({ id, address, resource, place, grant }: Device, family: string): string[] {
  // A group's ID is its policy's name, which can be edited to mean other nodes.
  if (family === HOST_DEVICES) return grant.nodes.toSorted();
  // Such as the monitoring devices, which are each called `all`.
  if (place === null) return [resource, id];
  if (address && CARD_NUMBER.test(id)) return [address, id.replace(CARD_NUMBER, '')];
  if (address && PART_NUMBER.test(id)) return [address, id];
  return [id];
}
