import type { AdmissionCheck } from './kinds.ts';
import { KUEUE_GROUP } from './names.ts';

const CONTROLLERS = new Map([
  ['MultiKueue', `${KUEUE_GROUP}/multikueue`],
  ['ProvisioningRequest', `${KUEUE_GROUP}/provisioning-request`],
]);

/** The feature of Kueue's that a check asks for and Berth lacks, and the field that asks for it. */
export function featureMissingFor({ spec }: AdmissionCheck): { feature: string; path: string } | undefined {
  const { apiGroup, kind } = spec?.parameters ?? {};
  for (const [feature, controller] of CONTROLLERS) {
    if (spec?.controllerName === controller) return { feature, path: 'spec.controllerName' };
    if (apiGroup === KUEUE_GROUP && kind === `${feature}Config`)
      return { feature, path: 'spec.parameters.kind' };
  }
  return undefined;
}
