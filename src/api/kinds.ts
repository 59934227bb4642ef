// The names of the custom kinds. Only types come from the schemas, so that the agent need not load zod.
import type { V1ObjectMeta } from '@kubernetes/client-node';
import type * as z from 'zod';
import type { IntelKind } from './berth/device-orders.ts';
import type { devicePolicy } from './berth/device-policy.ts';
import type { nodeInventory } from './berth/node-inventory.ts';
import type { nodePolicy } from './berth/node-policy.ts';
import type { KindName } from './crd.ts';
import type { acceleratorFunction, fpgaRegion } from './intel/fpga.ts';
import type { IntelPluginSchema } from './intel/plugins.ts';
import type { nodeFeatureDiscovery } from './nfd/discovery.ts';
import type { nodeFeature } from './nfd/node-feature.ts';
import type { nodeFeatureGroup, nodeFeatureRule } from './nfd/rules.ts';
import type { nodeResourceTopology } from './nfd/topology.ts';
import type { Raw } from './raw.ts';

export type Stored<Schema> = z.infer<Schema> & {
  apiVersion?: string;
  kind?: string;
  metadata?: Raw<V1ObjectMeta>;
};
export type Kind<T> = KindName & { readonly objectType?: T };

export type DevicePolicy = Stored<typeof devicePolicy>;
export type IntelPlugin = Stored<IntelPluginSchema>;
export type AcceleratorFunction = Stored<typeof acceleratorFunction>;
export type FpgaRegion = Stored<typeof fpgaRegion>;
export type NodePolicy = Stored<typeof nodePolicy>;
export type NodeInventory = Stored<typeof nodeInventory>;
export type NodeFeature = Stored<typeof nodeFeature>;
export type NodeFeatureRule = Stored<typeof nodeFeatureRule>;
export type NodeFeatureGroup = Stored<typeof nodeFeatureGroup>;
export type NodeFeatureDiscovery = Stored<typeof nodeFeatureDiscovery>;
export type NodeResourceTopology = Stored<typeof nodeResourceTopology>;

const BERTH = { group: 'berth.dev', version: 'v1alpha1' };
const FPGA = { group: 'fpga.intel.com', version: 'v2' };
const NFD = { group: 'nfd.k8s-sigs.io', version: 'v1alpha1' };

export const DEVICE_POLICIES: Kind<DevicePolicy> = {
  ...BERTH,
  plural: 'devicepolicies',
  kind: 'DevicePolicy',
};
export const NODE_POLICIES: Kind<NodePolicy> = { ...BERTH, plural: 'nodepolicies', kind: 'NodePolicy' };
export const NODE_INVENTORIES: Kind<NodeInventory> = {
  ...BERTH,
  plural: 'nodeinventories',
  kind: 'NodeInventory',
};

export const INTEL_PLUGINS: ReadonlyMap<IntelKind, Kind<IntelPlugin>> = new Map(
  (['Gpu', 'Npu', 'Fpga', 'Qat', 'Sgx', 'Dsa', 'Iaa', 'Dlb'] as const).map((family) => [
    family,
    {
      group: 'deviceplugin.intel.com',
      version: 'v1',
      plural: `${family.toLowerCase()}deviceplugins`,
      kind: `${family}DevicePlugin`,
    },
  ]),
);

export const ACCELERATOR_FUNCTIONS: Kind<AcceleratorFunction> = {
  ...FPGA,
  plural: 'acceleratorfunctions',
  kind: 'AcceleratorFunction',
};
export const FPGA_REGIONS: Kind<FpgaRegion> = { ...FPGA, plural: 'fpgaregions', kind: 'FpgaRegion' };

export const NODE_FEATURES: Kind<NodeFeature> = { ...NFD, plural: 'nodefeatures', kind: 'NodeFeature' };
export const NODE_FEATURE_RULES: Kind<NodeFeatureRule> = {
  ...NFD,
  plural: 'nodefeaturerules',
  kind: 'NodeFeatureRule',
};
export const NODE_FEATURE_GROUPS: Kind<NodeFeatureGroup> = {
  ...NFD,
  plural: 'nodefeaturegroups',
  kind: 'NodeFeatureGroup',
};

/** Three operators register this kind, each in a group of its own. */
export const NODE_FEATURE_DISCOVERIES: readonly Kind<NodeFeatureDiscovery>[] = [
  'nfd.kubernetes.io',
  'nfd.opni.io',
  'nfd.openshift.io',
].map((group) => ({ group, version: 'v1', plural: 'nodefeaturediscoveries', kind: 'NodeFeatureDiscovery' }));

export const NODE_RESOURCE_TOPOLOGIES: Kind<NodeResourceTopology> = {
  group: 'topology.node.k8s.io',
  version: 'v1alpha2',
  plural: 'noderesourcetopologies',
  kind: 'NodeResourceTopology',
};
