import { decideNode } from '../../src/rules/node.ts';

export const F = 'feature.node.kubernetes.io/';

export const is = (op, ...value) => (value.length > 0 ? { op, value } : { op });
export const term = (feature, matchExpressions) => ({ feature, matchExpressions });

/** A rule that sets the label of its own name where all the terms match. */
export const labelling = (name, ...matchFeatures) => ({ name, labels: { [name]: 'true' }, matchFeatures });

export const FEATURES = {
  flags: {
    'cpu.cpuid': new Set(['AVX2', 'AVX', 'SSE4']),
    'kernel.loadedmodule': new Set(['nvidia', 'vfio']),
  },
  attributes: {
    'cpu.cpuid': { AVX10_VERSION: '1' },
    'kernel.version': { full: '6.8.0-45-generic', major: '6' },
    'kernel.config': { NO_HZ: 'y', X86_SGX: 'y' },
    'system.osrelease': { ID: 'ubuntu', 'VERSION_ID.major': '24' },
  },
  instances: {
    'pci.device': [
      { class: '0302', vendor: '10de', device: '2330' },
      { class: '0302', vendor: '10de', device: '2335' },
      { class: '0200', vendor: '15b3', device: '1021', sriov_totalvfs: '16' },
    ],
    'usb.device': [],
  },
};

export const factsOf = (facts = {}) => ({
  features: FEATURES,
  unknownFeatures: [],
  unknownElements: {},
  labels: {},
  unknownLabels: [],
  ...facts,
});

export const decide = (rules, { facts, ...input } = {}) =>
  decideNode({
    nodeName: 'node-1',
    facts: factsOf(facts),
    thirdParties: [],
    ruleSets: [{ name: 'test', rules }],
    groups: [],
    publishing: { enableTaints: true },
    ...input,
  });

export const outcomeOf = (rule, input) => decide([{ name: 'rule', ...rule }], input).verdicts[0].outcome;

/** Without the feature domain, for short comparisons. */
export const bare = (entries) =>
  Object.fromEntries(
    Object.entries(entries).map(([key, value]) => [key.startsWith(F) ? key.slice(F.length) : key, value]),
  );

export const messagesOf = ({ problems }) => problems.map(({ message }) => message).join('\n');
