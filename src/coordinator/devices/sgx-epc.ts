import type { RuleSet } from '../../api/berth/node-policy.ts';
import type { IntelPlugin } from '../../api/kinds.ts';
import type { WatchCache } from '../../kube/cache.ts';
import type { WantedPolicies } from '../policies/wanted.ts';
import { EPC } from './sgx-pods.ts';

/** Rule sets run in the order of their names, so an admin's rule for the same resource comes later and wins. */
export const EPC_RULES: RuleSet = {
  name: '(SgxDevicePlugin)',
  rules: [
    {
      name: 'enclave memory',
      matchFeatures: [{ feature: 'cpu.security', matchExpressions: { 'sgx.epc': { op: 'Exists' } } }],
      extendedResources: { [EPC]: '@cpu.security.sgx.epc' },
    },
  ],
};

/**
 * Has nodes publish their enclave memory while the cluster has an SgxDevicePlugin. As a feature rule, it is written
 * only while NFD is not running, and in NFD's own books, so either can carry on from the other.
 */
export function publishEpc(plugins: WatchCache<IntelPlugin>, policies: WantedPolicies): void {
  const source = { kind: 'ExtendedResource', metadata: { name: EPC } };
  plugins.onChange(() =>
    policies.set('devices', source, plugins.list().length > 0 ? { spec: { ruleSet: EPC_RULES } } : undefined),
  );
}
