import { DEFAULT_NAMESPACE, DIGEST, OWNER_LABEL } from '../api/berth/names.ts';
import { crdName, crdSpec, type KindDefinition } from '../api/crd.ts';
import { digestOf } from '../api/digest.ts';
import { apiVersionOf, CRDS } from '../kube/resources.ts';
import type { CustomResourceDefinition } from '../kube/types.ts';
import { conversionBy } from './conversion.ts';
import type { Module } from './module.ts';

export function kindsOf({ kinds, sharedKinds = [] }: Module): KindDefinition[] {
  return [...kinds, ...sharedKinds];
}

/** What a CRD depends on in an install. */
export interface CrdOptions {
  namespace?: string;
  caBundle?: string;
  servesOlder?: boolean;
}

/** Its digest leaves out the bundle, which changes on its own. */
export function crdOf(
  module: Module,
  kind: KindDefinition,
  { namespace = DEFAULT_NAMESPACE, caBundle, servesOlder }: CrdOptions = {},
): CustomResourceDefinition {
  const versions = crdSpec(kind, servesOlder) as CustomResourceDefinition['spec'];
  const specWith = (bundle?: string): CustomResourceDefinition['spec'] =>
    kind.converted ? { ...versions, conversion: conversionBy(namespace, bundle) } : versions;
  return {
    apiVersion: apiVersionOf(CRDS),
    kind: CRDS.kind,
    metadata: {
      name: crdName(kind.name),
      labels: { [OWNER_LABEL]: module.name },
      annotations: { ...kind.annotations, [DIGEST]: digestOf(specWith()) },
    },
    spec: specWith(caBundle),
  };
}
