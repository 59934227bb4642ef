import { type FeatureSource, labelsIf } from './source.ts';

const DEVICES = '/sys/block';
const ATTRIBUTES = ['dax', 'rotational', 'nr_zones', 'zoned'];

export const storage: FeatureSource = {
  name: 'storage',

  discover: (scan) =>
    scan.instances('storage.block', async () => {
      const { host } = scan;
      host.requireSysfs();
      const devices = [];
      for (const name of host.list(DEVICES)) {
        const read = (attribute: string): Promise<string | undefined> =>
          host.attribute(`${DEVICES}/${name}/queue/${attribute}`);
        devices.push({ name, ...(await scan.parts('storage.block', ATTRIBUTES, read)) });
      }
      return devices;
    }),

  labels: ({ instances }) =>
    labelsIf({ nonrotationaldisk: instances['storage.block']?.some(({ rotational }) => rotational === '0') }),

  labelPrefixes: { 'storage.block': '' },
};
