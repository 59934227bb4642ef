import { attributeText } from '../../api/berth/attributes.ts';
import { DRA_DRIVER } from '../../api/berth/names.ts';
import { digestOf } from '../../api/digest.ts';
import { nameOf, ownedBy } from '../../kube/objects.ts';
import type { Node, ResourceSlice } from '../../kube/types.ts';
import type { Offer } from '../offers/offer.ts';

const DEVICES_PER_SLICE = 128;
const VENDOR = /^(amd|aws|intel|nvidia)(?=-)/;
const BINARY_SUFFIXES = ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];

type SliceDevice = NonNullable<ResourceSlice['spec']['devices']>[number];

/** The node's one pool, which has the node's name. */
export function slicesOf(node: Node, offers: readonly Offer[], generation: number): ResourceSlice[] {
  const nodeName = nameOf(node);
  const devices = offers.map(describe).sort((a, b) => (a.name < b.name ? -1 : 1));
  const resourceSliceCount = Math.ceil(devices.length / DEVICES_PER_SLICE);
  return Array.from({ length: resourceSliceCount }, (_, index) => ({
    metadata: {
      // With names that could be foreseen, one node's agent could take another's.
      generateName: `${nodeName.slice(0, 50).replace(/[.-]+$/, '')}-berth-`,
      ownerReferences: [{ ...ownedBy({ ...node, apiVersion: 'v1', kind: 'Node' }), controller: true }],
    },
    spec: {
      driver: DRA_DRIVER,
      nodeName,
      pool: { name: nodeName, generation, resourceSliceCount },
      devices: devices.slice(index * DEVICES_PER_SLICE, (index + 1) * DEVICES_PER_SLICE),
    },
  }));
}

export function generationOf(slices: readonly ResourceSlice[]): number {
  return Math.max(0, ...slices.map(({ spec }) => spec.pool.generation));
}

export function sameSlices(a: readonly ResourceSlice[], b: readonly ResourceSlice[]): boolean {
  const essence = (slices: readonly ResourceSlice[]): string =>
    slices
      .map(({ metadata, spec }) => digestOf([metadata?.ownerReferences, spec]))
      .sort()
      .join();
  return essence(a) === essence(b);
}

function describe({ id: name, listing: { device, family, policy } }: Offer): SliceDevice {
  const { resource, id, model, pciId, address, fabric, numaNode, memoryBytes = 0, pci } = device;
  const texts = {
    policy,
    vendor: VENDOR.exec(family)?.[0],
    family,
    resource,
    id,
    model,
    pciId,
    address,
    fabric,
    'resource.kubernetes.io/pcieRoot': pci?.upstream.find((part) => part.startsWith('pci')),
  };
  const attributes: SliceDevice['attributes'] = numaNode === null ? {} : { numaNode: { int: numaNode } };
  for (const [key, text] of Object.entries(texts))
    if (text) attributes[key] = { string: attributeText(text) };
  return {
    name,
    attributes,
    ...(memoryBytes >= 1024 && { capacity: { memory: { value: quantity(memoryBytes) } } }),
  };
}

/** In the form that the API server would store, so that a slice reads back as it was written. */
function quantity(bytes: number): string {
  let [amount, step] = [Math.floor(bytes / 1024), 0];
  for (; amount % 1024 === 0 && step < BINARY_SUFFIXES.length - 1; step++) amount /= 1024;
  return `${amount}${BINARY_SUFFIXES[step]}`;
}
