import { intelOrder, type IntelKind, type IntelOrder } from '../../api/berth/device-orders.ts';
import { devicePolicySpec } from '../../api/berth/device-policy.ts';
import { describeIssues } from '../../api/common.ts';
import { intelPlugin } from '../../api/intel/plugins.ts';
import type { DevicePolicy, IntelPlugin } from '../../api/kinds.ts';
import type { ConfigMap, KubeObject } from '../../kube/types.ts';
import type { Compiled } from '../policies/wanted.ts';

/** What agents are told of an object, and why that is not all that it asks for. */
export interface Compilation {
  order?: Compiled;
  fault?: { reason: string; message: string };
}

export interface ConfigMaps {
  namespace: string;
  get(name: string): ConfigMap | undefined;
}

const PROVISIONED: readonly IntelKind[] = ['Qat', 'Dsa', 'Iaa'];

export function compilePolicy(object: DevicePolicy): Compilation {
  const parsed = devicePolicySpec.safeParse(object.spec);
  if (!parsed.success) return { fault: invalid(describeIssues(parsed.error)) };
  return { order: { spec: { devicePolicy: { ...originOf(object), spec: parsed.data } } } };
}

export function compilePlugin(kind: IntelKind, object: IntelPlugin, configMaps: ConfigMaps): Compilation {
  // An object that was stored under another tool's CRD may not fit today's schema.
  const parsed = intelPlugin(kind).shape.spec.safeParse(object.spec);
  if (!parsed.success) return { fault: invalid(describeIssues(parsed.error)) };
  const { data: spec = {} } = parsed;
  const provisioning =
    PROVISIONED.includes(kind) && spec.initImage
      ? readProvisioning(spec.provisioningConfig, configMaps)
      : undefined;
  const options = intelOrder.shape.options.parse(spec);
  const order = { ...originOf(object), kind, nodeSelector: object.spec?.nodeSelector, options, provisioning };
  return { order: { spec: { intelPlugin: order } } };
}

function readProvisioning(name: string | undefined, configMaps: ConfigMaps): IntelOrder['provisioning'] {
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

function invalid(errors: string): Compilation['fault'] {
  return { reason: 'Invalid', message: `It has no effect: ${errors}` };
}
