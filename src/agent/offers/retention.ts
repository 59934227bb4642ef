import { DRA_DRIVER } from '../../api/berth/names.ts';
import { occupies } from './guard.ts';
import type { Plan } from './plan.ts';

/**
 * The resources that stay registered while pods hold devices, even with nothing in their lists. The kubelet restarts
 * no container whose plugin has gone, and writes down that a pod has ended only when it is sent a list. Berth takes
 * no name of another plugin's choosing, so what that gave out keeps the device's own resource.
 */
export function retainedResources({ tenancies, listings }: Plan): string[] {
  return tenancies
    .flatMap((tenancy) => {
      const { resource, terms } = tenancy.holding;
      if (terms?.place !== undefined) return resource;
      return listings.filter(({ place }) => occupies(tenancy, place)).map(({ device }) => device.resource);
    })
    .filter((resource) => resource !== DRA_DRIVER);
}
