import { DIGEST, OWNER_LABEL, WEBHOOK_SERVICE } from '../api/berth/names.ts';
import { crdName, crdSpec, type KindDefinition } from '../api/crd.ts';
import { digestOf } from '../api/digest.ts';
import { apiVersionOf, CRDS } from '../kube/resources.ts';
import type { CustomResourceDefinition, ValidatingWebhookConfiguration } from '../kube/types.ts';
import type { Module } from './module.ts';

export type Webhook = NonNullable<ValidatingWebhookConfiguration['webhooks']>[number];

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

export function webhookName({ name }: Module): string {
  return `${name}.berth.dev`;
}

/** Every default is spelt out, so that a stored webhook that needs no change equals this one. */
export function webhooksOf(module: Module, namespace: string, caBundle: string): Webhook[] {
  if (!module.validatedKinds) return [];
  return [
    {
      name: webhookName(module),
      clientConfig: {
        service: { ...WEBHOOK_SERVICE, namespace, path: `/validate/${module.name}` },
        caBundle,
      },
      rules: module.validatedKinds.map(({ group, version, plural }) => ({
        apiGroups: [group],
        apiVersions: [version],
        resources: [plural],
        operations: ['CREATE', 'UPDATE'],
        scope: '*',
      })),
      // A finalizer can then be removed from an invalid object, and with every coordinator down.
      matchConditions: [
        { name: 'spec-changes', expression: 'oldObject == null || object.?spec != oldObject.?spec' },
      ],
      namespaceSelector: {},
      objectSelector: {},
      matchPolicy: 'Equivalent',
      failurePolicy: 'Fail',
      sideEffects: 'None',
      admissionReviewVersions: ['v1'],
      timeoutSeconds: 5,
    },
  ];
}
