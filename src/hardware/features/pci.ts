import { statSync } from 'node:fs';
import type { Attributes } from '../../rules/features.ts';
import type { Host } from '../host.ts';
import type { Scan } from './scan.ts';
import { definedOnly, deviceLabel, type FeatureSource } from './source.ts';

const DEVICES = '/sys/bus/pci/devices';
const MODALIAS = /^pci:v0000(\w{4})d0000(\w{4})sv0000(\w{4})sd0000(\w{4})bc(\w\w)sc(\w\w)/;

/** What the last pass read from each modalias file, by that file's identity. */
const lastPass = new WeakMap<Host, ReadonlyMap<string, Attributes>>();

export const pci: FeatureSource = {
  name: 'pci',

  discover: (scan) => scan.instances('pci.device', () => readFunctions(scan)),

  labels({ instances }, config) {
    const labels: Record<string, string> = {};
    for (const device of instances['pci.device'] ?? []) {
      const name = deviceLabel(device, config.pci);
      if (name === undefined) continue;
      labels[`${name}.present`] = 'true';
      if (device.sriov_totalvfs !== undefined) labels[`${name}.sriov.capable`] = 'true';
    }
    return labels;
  },

  labelPrefixes: { 'pci.device': '' },
};

async function readFunctions(scan: Scan): Promise<Attributes[]> {
  const { host } = scan;
  host.requireSysfs();
  const devices: Attributes[] = [];
  const thisPass = new Map<string, Attributes>();
  const iommuVersions = new Map<string | undefined, string | undefined>();
  for (const address of host.list(DEVICES)) {
    const directory = `${DEVICES}/${address}`;
    const ids = await scan.part(
      'pci.device',
      async () => (await idsFromModalias(host, directory, thisPass)) ?? idsFromAttributes(host, directory),
    );
    if (!ids) continue;

    // Many functions lack these files, and asking is far cheaper than a read that fails.
    const optional = async (name: string): Promise<string | undefined> =>
      host.exists(`${directory}/${name}`)
        ? scan.part('pci.device', () => host.attribute(`${directory}/${name}`), name)
        : undefined;
    // A few IOMMUs serve all functions.
    const iommu = host.exists(`${directory}/iommu`) ? host.realPath(`${directory}/iommu`) : undefined;
    if (!iommuVersions.has(iommu)) iommuVersions.set(iommu, await optional('iommu/intel-iommu/version'));
    devices.push(
      definedOnly({
        ...ids,
        sriov_totalvfs: await optional('sriov_totalvfs'),
        'iommu_group/type': await optional('iommu_group/type'),
        'iommu/intel-iommu/version': iommuVersions.get(iommu),
      }),
    );
  }
  lastPass.set(host, thisPass);
  return devices;
}

/**
 * All five IDs for one read, and none for a function met before. Its IDs never change, and another function
 * at the same address has a new file.
 */
async function idsFromModalias(
  host: Host,
  directory: string,
  thisPass: Map<string, Attributes>,
): Promise<Attributes | undefined> {
  const path = `${directory}/modalias`;
  const file = statSync(host.locate(path), { throwIfNoEntry: false });
  if (!file) return undefined;
  const identity = `${file.ino} ${file.ctimeMs}`;
  const ids = lastPass.get(host)?.get(identity) ?? parseModalias(await host.text(path));
  if (ids) thisPass.set(identity, ids);
  return ids;
}

function parseModalias(modalias = ''): Attributes | undefined {
  const match = MODALIAS.exec(modalias.toLowerCase());
  if (!match) return undefined;
  const [, vendor, device, subsystem_vendor, subsystem_device, baseClass, subclass] = match;
  return definedOnly({
    class: `${baseClass}${subclass}`,
    vendor,
    device,
    subsystem_vendor,
    subsystem_device,
  });
}

/** Undefined for a function that was unplugged after the listing. */
async function idsFromAttributes(host: Host, directory: string): Promise<Attributes | undefined> {
  const ids: Record<string, string> = {};
  for (const name of ['class', 'vendor', 'device', 'subsystem_vendor', 'subsystem_device']) {
    // Four digits follow "0x". The class has two more, its programming interface.
    const id = (await host.text(`${directory}/${name}`))?.slice(2, 6);
    if (id) ids[name] = id;
  }
  return ids.class && ids.vendor && ids.device ? ids : undefined;
}
