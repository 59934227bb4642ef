import type { Host } from '../../host.ts';
import type { Hardware } from '../device.ts';
import { DRM_CLASS, type DrmCard } from '../drm.ts';

// Neither driver names its card. A host's pci.ids would, but differently after each update, and policies select by these.
// prettier-ignore
const PRODUCTS = new Map(Object.entries({
  '0bd5': 'Data Center GPU Max 1550', '0bda': 'Data Center GPU Max 1100',
  '56c0': 'Data Center GPU Flex 170', '56c1': 'Data Center GPU Flex 140', '56c2': 'Data Center GPU Flex 170V',
  '56a0': 'Arc A770', '56a1': 'Arc A750', '56a2': 'Arc A580', '56a5': 'Arc A380', '56a6': 'Arc A310',
  '5690': 'Arc A770M', '5691': 'Arc A730M', '5692': 'Arc A550M', '5693': 'Arc A370M', '5694': 'Arc A350M',
  '5696': 'Arc A570M', '5697': 'Arc A530M',
  '56ba': 'Arc A380E', '56bb': 'Arc A310E', '56bc': 'Arc A370E', '56bd': 'Arc A350E', '56be': 'Arc A750E',
  '56bf': 'Arc A580E',
  '56b0': 'Arc Pro A30M', '56b1': 'Arc Pro A40/A50', '56b2': 'Arc Pro A60M', '56b3': 'Arc Pro A60',
  'e20b': 'Arc B580', 'e20c': 'Arc B570', 'e211': 'Arc Pro B60', 'e212': 'Arc Pro B50',
}));

/** Integrated GPUs go by their processor, since one ID is sold under several names. The IDs are from Linux's pciids.h. */
// prettier-ignore
const PROCESSORS = Object.entries({
  'Skylake': /^19/, 'Apollo Lake': /^5a8/, 'Gemini Lake': /^318/, 'Kaby Lake': /^59/, 'Whiskey Lake': /^3ea[0-4]/,
  'Coffee Lake': /^3e/, 'Comet Lake': /^9b/, 'Ice Lake': /^8a/, 'Elkhart Lake': /^45/, 'Jasper Lake': /^4e/,
  'Tiger Lake': /^9a/, 'Rocket Lake': /^4c/, 'Alder Lake': /^46/, 'Raptor Lake': /^a7/,
  'Meteor Lake': /^7d(40|45|55|60|d5)/, 'Arrow Lake': /^(7d(41|51|67|d1)|b640)/, 'Lunar Lake': /^64/, 'Panther Lake': /^b0/,
});

export async function readGpuFacts(
  host: Host,
  card: DrmCard,
): Promise<Pick<Hardware, 'model' | 'memoryBytes'>> {
  const { device = '' } = card.pci;
  const [processor] = PROCESSORS.find(([, ids]) => ids.test(device)) ?? [];
  const product = PRODUCTS.get(device) ?? (processor && `${processor} iGPU`);
  return {
    model: product && `Intel ${product}`,
    memoryBytes: (await memoryFromCgroup(host, card)) || (await memoryFromSysfs(host, card)) || undefined,
  };
}

/** xe registers each tile's memory with the dmem controller. */
async function memoryFromCgroup(host: Host, { pci }: DrmCard): Promise<number> {
  const regions = (await host.optionalText('/sys/fs/cgroup/dmem.capacity')) ?? '';
  return [...regions.matchAll(/^drm\/(\S+)\/vram\d+ (\d+)$/gm)]
    .filter(([, address]) => address === pci.address)
    .reduce((total, [, , bytes]) => total + Number(bytes), 0);
}

/** Only Intel's out-of-tree i915 has this file, which counts one tile. */
async function memoryFromSysfs(host: Host, { name }: DrmCard): Promise<number> {
  const perTile = Number(await host.optionalText(`${DRM_CLASS}/${name}/lmem_total_bytes`));
  return perTile && perTile * Math.max(1, host.list(`${DRM_CLASS}/${name}/gt`, /^gt\d+$/).length);
}
