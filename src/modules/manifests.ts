import { DIGEST, OWNER_LABEL, WEBHOOK_SERVICE } from '../api/berth/names.ts';
import { crdName, crdSpec, type KindDefinition, type KindName } from '../api/crd.ts';
import { digestOf } from '../api/digest.ts';
import { apiVersionOf, CRDS, PODS } from '../kube/resources.ts';
import type { CustomResourceDefinition, WebhookConfiguration } from '../kube/types.ts';
import type { Module, PodMutation } from './module.ts';

export type Webhook = NonNullable<WebhookConfiguration['webhooks']>[number];

/** Where the coordinators are, and the certificates by which the API server knows them. */
export interface Endpoint {
  namespace: string;
  caBundle: string;
}

export const WEBHOOK_TIMEOUT_SECONDS = 5;

export function kindsOf({ kinds, sharedKinds = [] }: Module): KindDefinition[] {
  return [...kinds, ...sharedKinds];
}

export function crdOf(module: Module, kind: KindDefinition): CustomResourceDefinition {
  const spec = crdSpec(kind) as CustomResourceDefinition['spec'];
  return {
    apiVersion: apiVersionOf(CRDS),
    kind: CRDS.kind,
    metadata: {
      name: crdName(kind.name),
      labels: { [OWNER_LABEL]: module.name },
      annotations: { ...kind.annotations, [DIGEST]: digestOf(spec) },
    },
    spec,
  };
}

export function webhookName({ name }: Module, mutation?: PodMutation): string {
  return `${mutation ? `${mutation.name}.` : ''}${name}.berth.dev`;
}

export function validatingWebhook(module: Module, kinds: readonly KindName[], endpoint: Endpoint): Webhook {
  return {
    ...calling(endpoint, `/validate/${module.name}`),
    name: webhookName(module),
    rules: kinds.map((kind) => ruleFor(kind, ['CREATE', 'UPDATE'])),
    // A finalizer can then be removed from an invalid object, and with every coordinator down.
    matchConditions: [
      { name: 'spec-changes', expression: 'oldObject == null || object.?spec != oldObject.?spec' },
    ],
    namespaceSelector: {},
    failurePolicy: 'Fail',
  };
}

export function mutatingWebhook(module: Module, mutation: PodMutation, endpoint: Endpoint): Webhook {
  const values = ['kube-system', endpoint.namespace];
  return {
    ...calling(endpoint, `/mutate/${module.name}/${mutation.name}`),
    name: webhookName(module, mutation),
    rules: [ruleFor(PODS, ['CREATE'])],
    matchConditions: [{ name: 'concerns-berth', expression: mutation.condition }],
    namespaceSelector: {
      matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'NotIn', values }],
    },
    failurePolicy: mutation.failurePolicy,
    reinvocationPolicy: mutation.reinvocationPolicy,
  };
}

/** Every default is spelt out, so that a stored webhook that needs no change equals the wanted one. */
function calling({ namespace, caBundle }: Endpoint, path: string): Omit<Webhook, 'name'> {
  return {
    clientConfig: { service: { ...WEBHOOK_SERVICE, namespace, path }, caBundle },
    objectSelector: {},
    matchPolicy: 'Equivalent',
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    timeoutSeconds: WEBHOOK_TIMEOUT_SECONDS,
  };
}

function ruleFor(
  { group, version, plural }: KindName,
  operations: string[],
): NonNullable<Webhook['rules']>[number] {
  return { apiGroups: [group], apiVersions: [version], resources: [plural], operations, scope: '*' };
}
