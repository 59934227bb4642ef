import { POLICY_INDEX } from '../../api/berth/names.ts';
import type { Condition } from '../../api/common.ts';
import { withTransitionTimes } from '../../api/conditions.ts';
import { digestOf, specDigest } from '../../api/digest.ts';
import { NODE_POLICIES, NODE_RESOURCE_TOPOLOGIES, type NodeFeatureDiscovery } from '../../api/kinds.ts';
import { OPERATOR_FINALIZERS } from '../../api/nfd/names.ts';
import { removeFinalizers } from '../../kube/finalizers.ts';
import { isReady, nameOf, parseQualifiedName, qualifiedName, unchangedSince } from '../../kube/objects.ts';
import type { Activation } from '../activation.ts';
import { type Disregard, untrusted } from './compile.ts';
import { GATHER_MS } from './groups.ts';
import { checkDiscovery } from './settings.ts';
import type { Sources } from './sources.ts';

/** Keeps each NodeFeatureDiscovery's conditions, and lets one that NFD's operator once held be deleted. */
export function reportOnDiscoveries(
  { runner, policies, kinds, nodes, inventories }: Activation,
  sources: Sources,
): void {
  const indexes = runner.watchOne(NODE_POLICIES, POLICY_INDEX);

  function isRolledOut(): boolean {
    const index = indexes.get(POLICY_INDEX);
    if (!index || digestOf([index.spec.index?.features]) !== digestOf([policies.parts.get('features')]))
      return false;
    // A node that is down, or has never had an agent, would keep this false for ever.
    return inventories.list().every((inventory) => {
      const node = nodes.get(nameOf(inventory));
      return !node || !isReady(node) || inventory.spec.policy === specDigest(index);
    });
  }

  function conditionsOf(discovery: NodeFeatureDiscovery): Condition[] {
    const disregard = untrusted(discovery, sources.trust) ?? superseded(discovery, sources.discoveryInForce);
    if (disregard) return conditions(disregard, ['Degraded']);
    const { errors, warnings } = checkDiscovery(discovery.spec);
    if (errors.length > 0)
      return conditions({ reason: 'InvalidConfiguration', message: errors.join('; ') }, ['Degraded']);
    if (!isRolledOut()) {
      return conditions({ reason: 'RollingOut', message: 'Some agents have yet to apply the policy.' }, [
        'Available',
        'Progressing',
      ]);
    }
    if (discovery.spec?.topologyUpdater && !kinds.includes(NODE_RESOURCE_TOPOLOGIES)) {
      const message =
        'spec.topologyUpdater has no effect: Berth does not own the CRD of NodeResourceTopology.';
      return conditions({ reason: 'ForeignCRD', message }, ['Available', 'Degraded']);
    }
    const message = ['Every agent on a ready node has applied it.', ...warnings].join(' ');
    return conditions({ reason: 'Applied', message }, ['Available', 'Upgradeable']);
  }

  const reviews = [...sources.discoveries].map(([kind, cache]) => {
    const enqueue = runner.control('feature-discoveries', async (key) => {
      const target = parseQualifiedName(key);
      const discovery = cache.get(target.name, target.namespace);
      if (!discovery) return;
      const { deletionTimestamp, generation } = discovery.metadata ?? {};
      if (deletionTimestamp) {
        await removeFinalizers(runner.client, kind, discovery, OPERATOR_FINALIZERS);
        return;
      }

      const metadata = unchangedSince(discovery);
      const stored = discovery.status?.conditions ?? [];
      const wanted = conditionsOf(discovery).map((condition) => ({
        ...condition,
        observedGeneration: generation,
      }));
      const status = { conditions: withTransitionTimes(wanted, stored, new Date()) };
      if (digestOf(status.conditions) === digestOf(stored)) return;
      await runner.client.patch(
        kind,
        { ...target, subresource: 'status' },
        { type: 'merge', body: { metadata, status } },
      );
    });
    return () => cache.list().forEach((discovery) => enqueue(qualifiedName(discovery), GATHER_MS));
  });

  const reviewAll = (): void => reviews.forEach((review) => review());
  for (const cache of [...sources.discoveries.values(), indexes]) cache.onChange(reviewAll);
  inventories.onChange(({ before, after }) => before?.spec.policy !== after?.spec.policy && reviewAll());
  nodes.onChange(({ before = {}, after = {} }) => isReady(before) !== isReady(after) && reviewAll());
}

function superseded(
  discovery: NodeFeatureDiscovery,
  inForce: NodeFeatureDiscovery | undefined,
): Disregard | undefined {
  if (!inForce || inForce === discovery) return undefined;
  return {
    reason: 'Superseded',
    message: `It has no effect while ${qualifiedName(inForce)} (${inForce.apiVersion}) exists.`,
  };
}

function conditions({ reason, message }: Disregard, holding: readonly string[]): Condition[] {
  return ['Available', 'Progressing', 'Degraded', 'Upgradeable'].map((type) => ({
    type,
    status: holding.includes(type) ? 'True' : 'False',
    reason,
    message,
  }));
}
