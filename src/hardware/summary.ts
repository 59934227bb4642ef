import type { NodeFacts } from '../rules/facts.ts';
import { isValidLabel } from '../rules/labels.ts';
import type { Chore, Device, Family, UnservedHardware } from './devices/device.ts';
import { describePci, isAccelerator, type PciFunction } from './devices/pci.ts';
import type { FamilyState } from './devices/tracker.ts';
import type { LabelFindings } from './findings.ts';

/** Everything that is known of a node's hardware at one moment. Its own labels are the vendors'. */
export interface Summary extends LabelFindings {
  /** NFD's features and labels. It stays the same object while nothing in it changes. */
  facts: NodeFacts;
  devices: readonly (Device & { family: string })[];
  unserved: readonly (UnservedHardware & { family: string | null; driver?: string })[];
  /** The sources whose first look, or first under a new configuration, is still under way. */
  pending: readonly string[];
  /** The sources whose probe is failing or stuck. */
  troubled: readonly string[];
  /** The families whose devices are from before a change of their orders, or a chore. */
  outdated: readonly string[];
  chores: readonly (Chore & { family: string })[];
  /** Why an object's orders cannot be carried out, by its kind and name. */
  refusals: Readonly<Record<string, string>>;
}

export interface FeatureState extends LabelFindings {
  facts: NodeFacts;
  accelerators: readonly PciFunction[];
  pending: boolean;
  troubled: boolean;
}

export const FEATURE_SOURCE = 'features';

export function summarize(states: readonly FamilyState[], features: FeatureState): Summary {
  const labels = { ...features.labels };
  const unknownLabels = [...features.unknownLabels];
  const problems = [...features.problems];
  for (const { family, ...state } of states) {
    const source = family.name;
    problems.push(...(state.problems ?? []).map((message) => ({ source, message })));
    for (const [key, value] of Object.entries(state.labels ?? {})) {
      if (isValidLabel(key, value)) labels[key] = value;
      else problems.push({ source, message: `${key}=${JSON.stringify(value)} is not a valid label` });
    }
    // After a reboot or during an upgrade the hardware is there before its driver, and its labels must not flap.
    const awaitsDriver = features.accelerators.some(
      (pci) =>
        family.claims(pci) && (!pci.driver || family.drivers.includes(pci.driver)) && !lists(state, pci),
    );
    const broken = state.devices.some((device) => device.fault);
    if (state.incomplete || awaitsDriver || broken) unknownLabels.push(...family.labelPrefixes);
  }

  const sources = [
    ...states.map((state) => ({ ...state, name: state.family.name })),
    { ...features, name: FEATURE_SOURCE },
  ];
  return {
    devices: states.flatMap(({ family, devices }) =>
      devices.map((device) => ({ ...device, family: family.name })),
    ),
    unserved: [
      ...states.flatMap(({ family, unserved = [] }) =>
        unserved.map((each) => ({ ...each, family: family.name })),
      ),
      ...features.accelerators.flatMap((pci) => overlooked(pci, states)),
    ],
    facts: features.facts,
    labels,
    unknownLabels,
    problems,
    pending: sources.filter(({ pending }) => pending).map(({ name }) => name),
    troubled: sources.filter(({ troubled }) => troubled).map(({ name }) => name),
    outdated: states.filter(({ outdated }) => outdated).map(({ family }) => family.name),
    chores: states.flatMap(({ family, chores = [] }) =>
      chores.map((chore) => ({ ...chore, family: family.name })),
    ),
    refusals: Object.fromEntries(states.flatMap(({ refusals = {} }) => Object.entries(refusals))),
  };
}

/** Explains a function on the bus that no family has listed. */
function overlooked(pci: PciFunction, states: readonly FamilyState[]): Summary['unserved'] {
  if (states.some((state) => lists(state, pci))) return [];
  if (pci.driver && states.some(({ family }) => family.managementDriver === pci.driver)) return [];
  const owner = states.find(({ family }) => family.claims(pci));
  // A display controller that no family claims is a console, not an accelerator.
  if (owner?.pending || (!owner && !isAccelerator(pci))) return [];
  const reason = owner ? whyUnlisted(pci, owner.family) : 'Berth knows no device family for it';
  return [{ ...describePci(pci), family: owner?.family.name ?? null, driver: pci.driver, reason }];
}

function whyUnlisted({ driver }: PciFunction, { drivers, catalogue }: Family): string {
  if (!driver) return `no driver is bound to it; it needs ${drivers.join(' or ')}`;
  if (!drivers.includes(driver)) return `it is bound to ${driver}; it needs ${drivers.join(' or ')}`;
  return `it is bound to ${driver}, but ${catalogue} does not list it`;
}

function lists(
  { devices, unserved = [] }: Pick<FamilyState, 'devices' | 'unserved'>,
  pci: PciFunction,
): boolean {
  return [...devices, ...unserved].some(({ address }) => address === pci.address);
}
