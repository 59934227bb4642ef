import { createHash } from 'node:crypto';
import type { PodTemplate } from './fields.ts';

type PodSpec = NonNullable<PodTemplate['spec']>;
type Container = PodSpec['containers'][number];

/** The fields that matter to admission. Their order, and null for what is absent, are part of the hash. */
export function shapeOf(spec: PodSpec): Record<string, unknown> {
  const outline = (containers: Container[] | undefined): unknown =>
    containers?.map(({ ports = null, resources }) => ({
      ports,
      resources: { requests: resources?.requests ?? null },
    })) ?? null;
  return {
    affinity: spec.affinity ?? null,
    containers: outline(spec.containers),
    initContainers: outline(spec.initContainers),
    nodeSelector: spec.nodeSelector ?? null,
    overhead: spec.overhead ?? null,
    priority: spec.priority ?? null,
    resourceClaims: spec.resourceClaims ?? null,
    ...(spec.resources && { resources: spec.resources.requests ?? null }),
    runtimeClassName: spec.runtimeClassName ?? null,
    tolerations: spec.tolerations ?? null,
    topologySpreadConstraints: spec.topologySpreadConstraints ?? null,
  };
}

/** For a spec as the API server sends it, this is Kueue's hash, so a new pod finds its role in Kueue's Workload. */
export function roleHashOf(spec: PodSpec): string {
  return createHash('sha256')
    .update(JSON.stringify({ spec: shapeOf(spec) }))
    .digest('hex')
    .slice(0, 8);
}

/** In a template, a limit stands for the request that the pod will be given. */
export function withRequests(spec: PodSpec): PodSpec {
  const filled = ({ resources, ...container }: Container): Container => ({
    ...container,
    resources: { requests: { ...resources?.limits, ...resources?.requests } },
  });
  return {
    ...spec,
    containers: spec.containers.map(filled),
    initContainers: spec.initContainers?.map(filled),
  };
}
