import { isAvailable } from '../../../src/agent/offers/offer.ts';
import { planOffers } from '../../../src/agent/offers/plan.ts';
import { applyPolicies } from '../../../src/hardware/listings/policies.ts';

export const I915 = 'gpu.intel.com/i915';
export const NVIDIA = 'nvidia.com/gpu';

export const card = (index, more) => ({
  family: 'intel-gpu',
  resource: I915,
  id: `card${index}-0`,
  address: `0000:0${index}:00.0`,
  pciId: index === 0 ? '8086:46a6' : '8086:56a0',
  numaNode: 0,
  grant: { nodes: [`/dev/dri/card${index}`] },
  sharing: { idPrefix: `card${index}-` },
  ...more,
});

export const gpu = (letter, more) => ({
  family: 'nvidia-gpu',
  resource: NVIDIA,
  id: `GPU-${letter}`,
  address: `0000:${letter}0:00.0`,
  place: `0000:${letter}0:00.0`,
  numaNode: 0,
  grant: { nodes: [], env: { NVIDIA_VISIBLE_DEVICES: `GPU-${letter}` } },
  ...more,
});

export const policy = (name, spec) => ({
  name,
  generation: 1,
  created: '',
  spec: { devices: { families: ['*'] }, ...spec },
});

export const plan = (
  devices,
  policies = [],
  { holdings = [], chores = [], rivalFor = () => undefined, doubts = {} } = {},
) => planOffers({ listings: applyPolicies(devices, policies), holdings, chores, rivalFor, doubts });

/** As the agent records it. */
export const holdingOf = ({ listing: { resource, place, replicas }, id }) => ({
  resource,
  id,
  terms: { place, replicas },
});

export const available = ({ offers }) =>
  offers.filter(isAvailable).map(({ listing, id }) => `${listing.resource} ${id}`);
export const availableIds = ({ offers }) => offers.filter(isAvailable).map(({ id }) => id);
