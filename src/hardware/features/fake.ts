import type { FeatureSource } from './source.ts';

/** Reports what the configuration tells it to, for trying rules out. It is off unless named there. */
export const fake: FeatureSource = {
  name: 'fake',

  async discover(scan) {
    const { flagFeatures, attributeFeatures, instanceFeatures } = scan.config.fake;
    await scan.flags('fake.flag', () => flagFeatures);
    await scan.attributes('fake.attribute', () => attributeFeatures);
    await scan.instances('fake.instance', () => instanceFeatures);
  },

  labels: (_, config) => config.fake.labels,

  labelPrefixes: {},
};
