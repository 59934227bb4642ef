const DOMAIN = 'nfd.node.kubernetes.io';

/** On a NodeFeature: the node that it is about. */
export const NODE_NAME_LABEL = `${DOMAIN}/node-name`;
/** NFD's worker puts this on its own NodeFeature. */
export const WORKER_VERSION = `${DOMAIN}/worker.version`;
/** NFD's operator puts one of these on a NodeFeatureDiscovery, according to its release. */
export const OPERATOR_FINALIZERS = ['nfd-finalizer', 'foreground-deletion'];

/** The Node annotations that list what feature discovery owns. */
export interface TrackingNames {
  labels: string;
  annotations: string;
  extendedResources: string;
  taints: string;
  /** Older releases of NFD wrote these. */
  obsolete: readonly string[];
}

export function trackingNames(instance?: string): TrackingNames {
  const domain = instance ? `${instance}.${DOMAIN}` : DOMAIN;
  return {
    labels: `${domain}/feature-labels`,
    annotations: `${domain}/feature-annotations`,
    extendedResources: `${domain}/extended-resources`,
    // NFD gives this one no prefix.
    taints: `${DOMAIN}/taints`,
    obsolete: [`${domain}/master.version`, `${domain}/worker.version`],
  };
}

/** Whether a Node has any list of any instance. */
export function isTrackedByNfd(annotations: Readonly<Record<string, string>> = {}): boolean {
  return Object.keys(annotations).some((key) => key.includes(`${DOMAIN}/`));
}
