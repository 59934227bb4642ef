// The eight kinds of Intel's device plugins operator.
import * as z from 'zod';
import type { IntelKind } from '../berth/device-orders.ts';
import { condition, stringMap, strings } from '../common.ts';
import { checked, ID_LIST_CHECK, RESOURCE_MANAGER_CHECK, SPEC_CHECKS } from './plugins-checks.ts';

const text = z.string().optional();
const count = z.int().min(1).optional();
const idList = z
  .string()
  .meta(checked([ID_LIST_CHECK]))
  .optional();
const idle = text.describe('Has no effect.');

const shared = z.object({
  nodeSelector: stringMap.optional().describe('The nodes on which the devices are served. All, if absent.'),
  image: idle,
  logLevel: z.int().min(0).optional().describe('Has no effect.'),
  tolerations: z
    .array(
      z.object({
        key: text,
        operator: text,
        value: text,
        effect: text,
        tolerationSeconds: z.int().optional(),
      }),
    )
    .optional()
    .describe("Has no effect. Berth's value agent.tolerations says where agents run."),
});

const sharedDevNum = count.describe('How many containers can hold each device at once. 1, if absent.');

const provisioning = {
  initImage: text.describe('Any value switches provisioning on. No image is pulled.'),
  provisioningConfig: text.describe("A ConfigMap in Berth's namespace that says how to provision."),
};

const SPECS = {
  Gpu: shared.extend({
    initImage: idle,
    sharedDevNum,
    preferredAllocationPolicy: z
      .enum(['balanced', 'packed', 'none'])
      .optional()
      .describe('Whether containers are spread over shared GPUs or packed onto them. none, if absent.'),
    enableMonitoring: z.boolean().optional().describe('Serves a resource that grants every GPU of a node.'),
    monitoringMode: z
      .enum(['single', 'split'])
      .optional()
      .describe('With split, each driver has a monitoring resource of its own. single, if absent.'),
    bypathMode: z
      .enum(['none', 'single', 'all'])
      .optional()
      .describe('Which links of /dev/dri/by-path a container gets. single, if absent.'),
    allowIDs: idList.describe('The only PCI device IDs to serve, as in 0x56c0,0x56c1.'),
    denyIDs: idList.describe('PCI device IDs not to serve, as in 0x46a6.'),
    resourceManager: z
      .boolean()
      .meta(checked([RESOURCE_MANAGER_CHECK]))
      .optional()
      .describe('Not supported.'),
  }),
  Npu: shared.extend({ sharedDevNum }),
  Fpga: shared.extend({
    initImage: idle,
    mode: z.enum(['af', 'region', 'regiondevel']).optional().describe('af, if absent.'),
  }),
  Qat: shared.extend({
    ...provisioning,
    dpdkDriver: z
      .enum(['vfio-pci', 'igb_uio'])
      .optional()
      .describe('The driver to bind virtual functions to. vfio-pci, if absent.'),
    kernelVfDrivers: z
      .array(z.enum(['dh895xccvf', 'c6xxvf', 'c3xxxvf', 'd15xxvf', 'c4xxxvf', '4xxxvf', '420xxvf', '6xxxvf']))
      .optional()
      .describe('The types of device to serve. c6xxvf and 4xxxvf, if absent.'),
    maxNumDevices: count.describe('The most virtual functions to serve on a node. 32, if absent.'),
    preferredAllocationPolicy: z
      .enum(['balanced', 'packed'])
      .optional()
      .describe('Whether containers are spread over physical functions or packed onto them.'),
  }),
  Sgx: shared.extend({
    initImage: idle,
    enclaveLimit: count.describe('How many containers can run enclaves on a node. 1, if absent.'),
    provisionLimit: count.describe('How many can use the provisioning key. 1, if absent.'),
    dcapInfraResources: z.boolean().optional().describe('Serves the resources qe and registration too.'),
  }),
  Dsa: shared.extend({
    ...provisioning,
    sharedDevNum,
    driver: z.enum(['idxd', 'vfio-pci']).default('idxd').describe('Serves work queues, or whole devices.'),
  }),
  Iaa: shared.extend({ ...provisioning, sharedDevNum }),
  Dlb: shared.extend({ initImage: provisioning.initImage }),
} satisfies Record<IntelKind, z.ZodObject>;

const nodeCount = z.int().meta({ format: 'int32' });

const status = z.object({
  desiredNumberScheduled: nodeCount.describe('The nodes that it selects.'),
  numberReady: nodeCount.describe('Those of them that are ready and on which it is in force.'),
  nodeNames: strings.optional().describe('Those whose agents have answered for its current generation.'),
  conditions: z.array(condition).optional(),
  controlledDaemonSet: z
    .object({
      apiVersion: text,
      kind: text,
      namespace: text,
      name: text,
      uid: text,
      resourceVersion: text,
      fieldPath: text,
    })
    .optional()
    .describe('Never set, since Berth makes no DaemonSet.'),
});

/** The fields, of any of the kinds, that the coordinator acts on itself. */
const handled = shared.extend({ ...provisioning, resourceManager: SPECS.Gpu.shape.resourceManager });

export type IntelPluginSchema = z.ZodObject<{
  spec: z.ZodOptional<z.ZodType<z.infer<typeof handled>>>;
  status: z.ZodOptional<typeof status>;
}>;

export function asksForProvisioning(kind: IntelKind, { initImage }: z.infer<typeof handled>): boolean {
  return (kind === 'Dlb' || 'provisioningConfig' in SPECS[kind].shape) && Boolean(initImage);
}

export function intelPlugin(kind: IntelKind): IntelPluginSchema {
  return z
    .object({ spec: SPECS[kind].meta(checked(SPEC_CHECKS[kind])).optional(), status: status.optional() })
    .describe(`Says on which nodes and how Intel's ${kind.toUpperCase()} devices are served.`);
}
