import type { Attributes, Features } from './features.ts';

const FEATURE = 'intel.feature.node.kubernetes.io/';
const GPU = 'gpu.intel.com/';
const DISPLAY_CLASSES = ['0300', '0380'];

interface DeviceKind {
  classes: readonly string[];
  /** PCI device IDs. Left out, any will do. */
  ids?: readonly string[];
}

interface Accelerator extends DeviceKind {
  name: string;
  hasDriver: (modules: Modules) => boolean;
}

interface Modules {
  loaded: (name: string) => boolean;
  /** Loaded, or built into the kernel. */
  enabled: (name: string) => boolean;
}

const ACCELERATORS: readonly Accelerator[] = [
  { name: 'gpu', classes: DISPLAY_CLASSES, hasDriver: ({ enabled }) => enabled('i915') || enabled('xe') },
  {
    name: 'npu',
    classes: ['1200'],
    ids: ['643e', '7d1d', '7e4c', 'ad1d', 'b03e', 'd71d', 'fd3e'],
    hasDriver: ({ enabled }) => enabled('intel_vpu'),
  },
  {
    name: 'fpga-arria10',
    classes: ['1200'],
    ids: ['09c4'],
    hasDriver: ({ loaded }) => loaded('dfl_pci') || loaded('intel_fpga_pci'),
  },
  {
    name: 'qat',
    classes: ['0b40'],
    ids: ['37c8', '4940', '4942', '4944', '4946', '4948'],
    // A built-in module goes by its file name, which has a dash.
    hasDriver: ({ loaded, enabled }) => loaded('intel_qat') && (loaded('vfio_pci') || enabled('vfio-pci')),
  },
  {
    name: 'dsa',
    classes: ['0880'],
    ids: ['0b25', '11fb', '1212'],
    hasDriver: ({ loaded }) => loaded('idxd'),
  },
  { name: 'iaa', classes: ['0880'], ids: ['0cfe', '1216'], hasDriver: ({ loaded }) => loaded('idxd') },
  { name: 'dlb', classes: ['0b40'], ids: ['2710'], hasDriver: ({ loaded }) => loaded('dlb2') },
];

// On a node with several families or products, the last in each list names it.
const GPU_FAMILIES: readonly (DeviceKind & { name: string })[] = [
  { name: 'Max_Series', classes: ['0380'], ids: ['0bd0', '0bd5', '0bd6', '0bd7', '0bd9', '0bda', '0bdb'] },
  { name: 'Flex_Series', classes: ['0380'], ids: ['56c0', '56c1'] },
  {
    name: 'A_Series',
    classes: ['0300'],
    // prettier-ignore
    ids: [
      '5690', '5691', '5692', '5693', '5694', '5695', '5696', '5697',
      '56a0', '56a1', '56a2', '56a3', '56a4', '56a5', '56a6',
      '56b0', '56b1', '56b2', '56b3', '56ba', '56bb', '56bc', '56bd',
    ],
  },
];

const GPU_PRODUCTS: readonly (DeviceKind & { name: string })[] = [
  { name: 'Max_1100', classes: ['0380'], ids: ['0bda'] },
  { name: 'Max_1550', classes: ['0380'], ids: ['0bd5'] },
  { name: 'Flex_170', classes: ['0380'], ids: ['56c0'] },
  { name: 'Flex_140', classes: ['0380'], ids: ['56c1'] },
];

const ACCELERATOR_LABELS = ACCELERATORS.map(({ name }) => FEATURE + name);

/** By feature, the prefixes of the Intel labels that cannot be decided without it. */
export const INTEL_LABELS_BY_FEATURE: Readonly<Record<string, readonly string[]>> = {
  'cpu.cpuid': [`${FEATURE}sgx`],
  'cpu.security': [`${FEATURE}sgx`],
  'kernel.config': [`${FEATURE}sgx`],
  'kernel.enabledmodule': ['gpu', 'npu', 'qat'].map((name) => FEATURE + name),
  'kernel.loadedmodule': ACCELERATOR_LABELS,
  'pci.device': [...ACCELERATOR_LABELS, GPU],
};

/** The labels that Intel's device plugins ship NodeFeatureRules for, and that their users select on. */
export function intelLabels(features: Features): Record<string, string> {
  const devices = (features.instances['pci.device'] ?? []).filter(({ vendor }) => vendor === '8086');
  const loaded = (name: string): boolean => features.flags['kernel.loadedmodule']?.has(name) ?? false;
  const enabled = (name: string): boolean =>
    loaded(name) || (features.flags['kernel.enabledmodule']?.has(name) ?? false);

  const labels = gpuLabels(devices);
  for (const kind of ACCELERATORS) {
    if (ofKind(devices, kind).length > 0 && kind.hasDriver({ loaded, enabled })) {
      labels[FEATURE + kind.name] = 'true';
    }
  }
  if (hasSgx(features)) labels[`${FEATURE}sgx`] = 'true';
  return labels;
}

function gpuLabels(devices: readonly Attributes[]): Record<string, string> {
  const labels: Record<string, string> = {};
  for (const pciClass of DISPLAY_CLASSES) {
    const gpus = ofKind(devices, { classes: [pciClass] });
    const keys = gpus.map(({ device }) => `${GPU}device-id.${pciClass}-${device}`);
    for (const key of keys) labels[`${key}.present`] = 'true';
    // Intel's rules count the whole class under the ID of its first device.
    if (keys[0]) labels[`${keys[0]}.count`] = String(gpus.length);
  }
  for (const family of GPU_FAMILIES) {
    if (ofKind(devices, family).length > 0) labels[`${GPU}family`] = family.name;
  }
  for (const product of GPU_PRODUCTS) {
    const count = ofKind(devices, product).length;
    if (count === 0) continue;
    labels[`${GPU}product`] = product.name;
    labels[`${GPU}device.count`] = String(count);
  }
  return labels;
}

function ofKind(devices: readonly Attributes[], { classes, ids }: DeviceKind): Attributes[] {
  return devices.filter(
    ({ class: pciClass = '', device = '' }) => classes.includes(pciClass) && (ids?.includes(device) ?? true),
  );
}

function hasSgx({ flags, attributes }: Features): boolean {
  return (
    ['SGX', 'SGXLC'].every((name) => flags['cpu.cpuid']?.has(name)) &&
    attributes['cpu.security']?.['sgx.enabled'] === 'true' &&
    attributes['kernel.config']?.X86_SGX !== undefined
  );
}
