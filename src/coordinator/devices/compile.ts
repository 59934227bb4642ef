import { abridged } from '../../api/abridged.ts';
import { intelOrder, type IntelKind, type IntelOrder } from '../../api/berth/device-orders.ts';
import { type DevicePolicySpec, devicePolicySpec } from '../../api/berth/device-policy.ts';
import { describeIssues } from '../../api/common.ts';
import { NO_RESOURCE_MANAGER } from '../../api/intel/plugins-checks.ts';
import { asksForProvisioning, intelPlugin } from '../../api/intel/plugins.ts';
import type { DevicePolicy, IntelPlugin } from '../../api/kinds.ts';
import { nameOf } from '../../kube/objects.ts';
import type { ConfigMap, KubeObject } from '../../kube/types.ts';
import type { Compiled } from '../policies/wanted.ts';
import { checkPolicy } from './validate.ts';
import type { Reason } from './verdict.ts';

/** What agents are told of an object, and why that is not all that it asks for. */
export interface Compilation {
  order?: Compiled;
  fault?: Reason;
}

export interface ConfigMaps {
  namespace: string;
  get(name: string): ConfigMap | undefined;
}

type Provisioning = IntelOrder['provisioning'];

const ERRORS_SHOWN = 5;

export function compilePolicy(object: DevicePolicy, allowedPaths: readonly string[]): Compilation {
  const parsed = devicePolicySpec.safeParse(object.spec);
  if (!parsed.success) return { fault: invalid(describeIssues(parsed.error)) };
  const orderFor = (spec: DevicePolicySpec): Compiled => ({
    spec: { devicePolicy: { ...originOf(object), spec } },
  });
  const errors = checkPolicy(nameOf(object), parsed.data, allowedPaths);
  if (errors.length === 0) return { order: orderFor(parsed.data) };

  const why = abridged(errors, ERRORS_SHOWN, String).join('; ');
  const { nodeSelector, devices = {}, exclude } = parsed.data;
  if (!exclude || Object.keys(devices).length === 0) return { fault: invalid(why) };
  // A slip elsewhere in it must not put the devices that it does name on offer.
  return {
    order: orderFor({ nodeSelector, devices, exclude }),
    fault: { reason: 'Invalid', message: `It still excludes what it selects, and does nothing else: ${why}` },
  };
}

export function compilePlugin(kind: IntelKind, object: IntelPlugin, configMaps: ConfigMaps): Compilation {
  // An object that was stored under another tool's CRD may not fit today's schema.
  const parsed = intelPlugin(kind).shape.spec.safeParse(object.spec);
  if (!parsed.success) return { fault: invalid(describeIssues(parsed.error)) };
  const { data: spec = {} } = parsed;
  const provisioning = asksForProvisioning(kind, spec)
    ? readProvisioning(spec.provisioningConfig, configMaps)
    : undefined;
  const options = intelOrder.shape.options.parse(spec);
  const order = { ...originOf(object), kind, nodeSelector: spec.nodeSelector, options, provisioning };
  return { order: { spec: { intelPlugin: order } }, fault: shortfall(spec.resourceManager, provisioning) };
}

function shortfall(resourceManager: boolean | undefined, provisioning: Provisioning): Reason | undefined {
  if (resourceManager)
    return { reason: 'Unsupported', message: `spec.resourceManager has no effect: ${NO_RESOURCE_MANAGER}` };
  return provisioning?.fault === undefined
    ? undefined
    : { reason: 'InvalidProvisioningConfig', message: `spec.provisioningConfig: ${provisioning.fault}` };
}

function readProvisioning(name: string | undefined, configMaps: ConfigMaps): Provisioning {
  if (!name) return {};
  const stored = configMaps.get(name);
  const fullName = `${configMaps.namespace}/${name}`;
  if (!stored) return { fault: `there is no ConfigMap ${fullName}` };
  // kubectl puts a file there if it is not UTF-8. Passing over it would provision by another file.
  const binary = Object.keys(stored.binaryData ?? {}).find((key) => key.endsWith('.conf'));
  if (binary) return { fault: `${binary} in the ConfigMap ${fullName} is binary data; save it as UTF-8` };
  return { files: stored.data ?? {} };
}

function originOf({ metadata = {} }: KubeObject): Pick<IntelOrder, 'name' | 'generation' | 'created'> {
  const { name = '', generation = 0, creationTimestamp: created = '' } = metadata;
  return { name, generation, created };
}

function invalid(errors: string): Reason {
  return { reason: 'Invalid', message: `It has no effect: ${errors}` };
}
