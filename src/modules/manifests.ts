import { DIGEST, OWNER_LABEL } from '../api/berth/names.ts';
import { crdName, crdSpec, type KindDefinition } from '../api/crd.ts';
import { digestOf } from '../api/digest.ts';
import { apiVersionOf, CRDS } from '../kube/resources.ts';
import type { CustomResourceDefinition } from '../kube/types.ts';
import type { Module } from './module.ts';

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
