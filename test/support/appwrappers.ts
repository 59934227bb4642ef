import { WRAPPER_PREFIX } from '../../src/api/appwrapper.ts';

export const podTemplate = (limits = { cpu: '1' }) => ({
  spec: {
    restartPolicy: 'Never',
    terminationGracePeriodSeconds: 0,
    containers: [{ name: 'main', image: 'localhost/busybox:1', resources: { limits } }],
  },
});

export const object = (apiVersion, kind, spec, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name: kind.toLowerCase(), ...metadata },
  spec,
});
export const pod = (metadata, limits) => object('v1', 'Pod', podTemplate(limits).spec, metadata);
export const job = (spec, metadata) =>
  object('batch/v1', 'Job', { template: podTemplate(), ...spec }, metadata);

/** A component may be given as its template alone, and an annotation without its prefix. */
export const wrapping = (components, tolerance = {}, metadata = {}) => ({
  metadata: {
    name: 'wrapper',
    namespace: 'team',
    annotations: Object.fromEntries(
      Object.entries(tolerance).map(([key, text]) => [WRAPPER_PREFIX + key, text]),
    ),
    ...metadata,
  },
  spec: { components: components.map((each) => (each.template ? each : { template: each })) },
});
