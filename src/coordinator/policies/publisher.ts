import { ALL_NODES, AUDIENCE_LABEL, OWNER_LABEL, POLICY_INDEX } from '../../api/berth/names.ts';
import { NODE_POLICIES, type NodePolicy } from '../../api/kinds.ts';
import { isStaleWrite, messageOf, unlessNotFound } from '../../kube/errors.ts';
import { nameOf, subjectOf, unchangedSince } from '../../kube/objects.ts';
import type { Runner } from '../runner.ts';
import { canDelete, isStoredAs, MODULES_IN_INDEX, PATIENCE_FAILURES, planIndex } from './plan.ts';
import type { Wanted, WantedPolicies } from './wanted.ts';

const WRITERS = 8;
// Changes that come together, as from one `kubectl apply`, mostly reach the agents as one.
const INDEX_DELAY_MS = 20;
// How long a new cluster's agents wait for a module that is slow to start.
const FIRST_INDEX_PATIENCE_MS = 15_000;

/**
 * Keeps the NodePolicy objects as the modules want them. The order of writes lets an agent trust what it holds:
 * a policy is stored before the index lists it, and deleted only after the index has dropped it.
 */
export function publishPolicies(runner: Runner, wanted: WantedPolicies): void {
  const { client } = runner;
  const stored = runner.watch(NODE_POLICIES);
  const patientUntil = performance.now() + FIRST_INDEX_PATIENCE_MS;

  async function store(policy: NodePolicy): Promise<void> {
    const current = stored.get(nameOf(policy));
    if (isStoredAs(policy, current)) return;
    const written = current
      ? await client.replace(NODE_POLICIES, {
          ...policy,
          metadata: { ...policy.metadata, ...unchangedSince(current) },
        })
      : await client.create(NODE_POLICIES, policy);
    if (!isStoredAs(policy, written))
      throw new Error("the API server changed it; is NodePolicy's CRD out of date?");
  }

  async function storeOrCount(entry: Wanted): Promise<void> {
    try {
      await store(entry.policy);
      entry.failures = 0;
    } catch (error) {
      if (!isStaleWrite(error) && ++entry.failures === PATIENCE_FAILURES) {
        runner.warn(
          entry.source,
          'NotPublished',
          `It cannot be passed on to the agents: ${messageOf(error)}`,
        );
        reviewIndex();
      }
      throw error;
    }
  }

  const enqueuePolicy = runner.control(
    'policies',
    async (name) => {
      const [entry, current] = [wanted.byName.get(name), stored.get(name)];
      if (entry) return storeOrCount(entry);
      if (!current || !canDelete(current, wanted, stored.get(POLICY_INDEX)?.spec.index)) return;
      await client
        .delete(NODE_POLICIES, { name }, { preconditions: unchangedSince(current) })
        .catch(unlessNotFound);
    },
    WRITERS,
  );

  const enqueueIndex = runner.control('policy-index', async (name) => {
    const allDeclared = MODULES_IN_INDEX.every((module) => wanted.parts.has(module));
    const patienceMs = patientUntil - performance.now();
    if (!stored.get(name) && !allDeclared && patienceMs > 0) return enqueueIndex(name, patienceMs);
    const index = planIndex(wanted, (each) => stored.get(each));
    const labels = { [OWNER_LABEL]: 'core', [AUDIENCE_LABEL]: ALL_NODES };
    if (index) await store({ metadata: { name, labels }, spec: { index } });
  });

  function reviewIndex(): void {
    enqueueIndex(POLICY_INDEX, INDEX_DELAY_MS);
  }

  function follow(name = POLICY_INDEX): void {
    reviewIndex();
    if (name !== POLICY_INDEX) return enqueuePolicy(name);
    // A new index may be what a policy's deletion was waiting for.
    for (const each of stored.list().map(nameOf)) {
      if (each !== POLICY_INDEX && !wanted.byName.has(each)) enqueuePolicy(each);
    }
  }

  wanted.onChange = follow;
  stored.onChange((change) => follow(nameOf(subjectOf(change))));
  for (const name of [POLICY_INDEX, ...wanted.byName.keys()]) follow(name);
}
