import type { Attributes } from '../../rules/features.ts';
import type { Scan } from './scan.ts';
import { definedOnly, deviceLabel, type FeatureSource } from './source.ts';

const DEVICES = '/sys/bus/usb/devices';
/** The device leaves it to each of its interfaces to give a class. */
const PER_INTERFACE = '00';

export const usb: FeatureSource = {
  name: 'usb',

  discover: (scan) =>
    scan.instances('usb.device', async () => {
      scan.host.requireSysfs();
      const devices = [];
      for (const name of scan.host.list(DEVICES)) {
        const entries = await scan.part('usb.device', () => readDevice(scan, `${DEVICES}/${name}`));
        devices.push(...(entries ?? []));
      }
      return devices;
    }),

  labels({ instances }, config) {
    const names = (instances['usb.device'] ?? []).flatMap((device) => deviceLabel(device, config.usb) ?? []);
    return Object.fromEntries(names.map((name) => [`${name}.present`, 'true']));
  },

  labelPrefixes: { 'usb.device': '' },
};

async function readDevice(scan: Scan, directory: string): Promise<Attributes[]> {
  const { host } = scan;
  // The bus lists the interfaces too.
  if (!host.exists(`${directory}/idProduct`)) return [];
  const device = definedOnly({
    class: await host.attribute(`${directory}/bDeviceClass`),
    vendor: await host.attribute(`${directory}/idVendor`),
    device: await host.attribute(`${directory}/idProduct`),
    serial: (await scan.part('usb.device', () => host.text(`${directory}/serial`), 'serial')) || undefined,
  });
  // It has been unplugged since the listing.
  if (!device.device) return [];
  if (device.class !== PER_INTERFACE) return [device];

  const interfaces = [];
  for (const name of host.list(directory, /:/)) {
    const usbClass = await scan.part('usb.device', () =>
      host.attribute(`${directory}/${name}/bInterfaceClass`),
    );
    if (usbClass) interfaces.push({ ...device, class: usbClass });
  }
  return interfaces;
}
