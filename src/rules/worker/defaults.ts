import type { Rule } from '../../api/nfd/rules.ts';
import type { Entries } from '../facts.ts';
import type { Attributes } from '../features.ts';

export interface DeviceLabels {
  /** Prefixes of the classes that get labels, in lower case. */
  deviceClassWhitelist: readonly string[];
  /** The attributes that make up a label's name, in the order they have there. */
  deviceLabelFields: readonly string[];
}

/** What nfd-worker.conf says, under its own names, with defaults filled in and `all` spelled out. */
export interface WorkerConfig {
  /** Infinity if discovery is not to be repeated. */
  sleepIntervalMs: number;
  featureSources: readonly string[];
  labelSources: readonly string[];
  /** A pattern that compiles. Empty admits every label. */
  labelWhiteList: string;
  noPublish: boolean;
  noPublishFeatures: readonly string[];
  attributeBlacklist: readonly string[];
  attributeWhitelist: readonly string[];
  /** Empty for the running kernel's own. */
  kconfigFile: string;
  configOpts: readonly string[];
  pci: DeviceLabels;
  usb: DeviceLabels;
  custom: readonly Rule[];
  fake: {
    labels: Entries;
    flagFeatures: readonly string[];
    attributeFeatures: Attributes;
    instanceFeatures: readonly Attributes[];
  };
}

const FEATURE_SOURCES = ['cpu', 'kernel', 'local', 'memory', 'network', 'pci', 'storage', 'system', 'usb'];

export const DEFAULT_CONFIG: WorkerConfig = {
  sleepIntervalMs: 60_000,
  featureSources: FEATURE_SOURCES,
  labelSources: [...FEATURE_SOURCES, 'custom'].sort(),
  labelWhiteList: '',
  noPublish: false,
  noPublishFeatures: [],
  // Too common to be worth a label, or labelled under another name.
  // prettier-ignore
  attributeBlacklist: [
    'AVX10', 'BMI1', 'BMI2', 'CLMUL', 'CMOV', 'CX16', 'ERMS', 'F16C', 'HTT', 'LZCNT', 'MMX', 'MMXEXT', 'NX', 'POPCNT',
    'RDRAND', 'RDSEED', 'RDTSCP', 'SGX', 'SGXLC', 'SSE', 'SSE2', 'SSE3', 'SSE4', 'SSE42', 'SSSE3', 'TDX_GUEST',
  ],
  attributeWhitelist: [],
  kconfigFile: '',
  configOpts: ['NO_HZ', 'NO_HZ_IDLE', 'NO_HZ_FULL', 'PREEMPT'],
  // Display controllers, co-processors and processing accelerators.
  pci: { deviceClassWhitelist: ['03', '0b40', '12'], deviceLabelFields: ['class', 'vendor'] },
  // Video, miscellaneous, application-specific and vendor-specific devices.
  usb: { deviceClassWhitelist: ['0e', 'ef', 'fe', 'ff'], deviceLabelFields: ['class', 'vendor', 'device'] },
  custom: [],
  fake: {
    labels: { fakefeature1: 'true', fakefeature2: 'true', fakefeature3: 'true' },
    flagFeatures: ['flag_1', 'flag_2', 'flag_3'],
    attributeFeatures: { attr_1: 'true', attr_2: 'false', attr_3: '10' },
    instanceFeatures: [
      { name: 'instance_1', attr_1: 'true', attr_2: 'false', attr_3: '10', attr_4: 'foobar' },
      { name: 'instance_2', attr_1: 'true', attr_2: 'true', attr_3: '100' },
      { name: 'instance_3' },
    ],
  },
};
