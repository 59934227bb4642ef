import { definedOnly, type FeatureSource, labelsIf } from './source.ts';

const DEVICES = '/sys/block';

export const storage: FeatureSource = {
  name: 'storage',

  discover: (scan) =>
    scan.instances('storage.block', async () => {
      const { host } = scan;
      host.requireSysfs();
      const devices = [];
      for (const name of host.list(DEVICES)) {
        const device: Record<string, string | undefined> = { name };
        for (const attribute of ['dax', 'rotational', 'nr_zones', 'zoned']) {
          device[attribute] = await host.attribute(`${DEVICES}/${name}/queue/${attribute}`);
        }
        devices.push(definedOnly(device));
      }
      return devices;
    }),

  labels: ({ instances }) =>
    labelsIf({ nonrotationaldisk: instances['storage.block']?.some(({ rotational }) => rotational === '0') }),

  labelPrefixes: { 'storage.block': '' },
};
