import assert from 'node:assert/strict';
import { DEFAULT_QUEUE_CONFIG } from '../../../src/api/kueue/config.ts';
import { awaitCoverage } from '../../../src/coordinator/webhooks/default-queue.ts';
import { wantedWebhooks } from '../../../src/coordinator/webhooks/wanted.ts';
import { seesUnlabelled } from '../../../src/modules/queue-default.ts';

function registered(withDefaultQueue, config = {}) {
  const reach = { config: { ...DEFAULT_QUEUE_CONFIG, ...config }, withDefaultQueue, provisional: false };
  const endpoint = { namespace: 'elsewhere', caBundle: 'AAAA' };
  return { webhooks: wantedWebhooks('mutate', [], { isActive: () => true, reach }, endpoint) };
}

describe('a new default LocalQueue', () => {
  it("is covered once the leader lists its namespace, whatever the admin's selector lists", () => {
    const byName = { key: 'kubernetes.io/metadata.name', operator: 'In', values: ['a', 'b'] };
    for (const managedNamespaces of [{}, { matchExpressions: [byName] }]) {
      const covered = (listed, config) =>
        seesUnlabelled(registered(listed, { managedNamespaces, ...config }), ['a']);
      assert.deepEqual(
        [undefined, [], ['b'], ['a', 'b']].map((listed) => covered(listed)),
        [false, false, false, true],
      );
      assert.equal(covered([], { manageJobsWithoutQueueName: true }), true);
    }
    assert.equal(seesUnlabelled({}, []), false);
  });

  it("is allowed only after the leader has acted on a notice in Berth's namespace", async () => {
    const [notices, answers] = [[], [[], [], [], [], ['a'], [], ['a'], ['a']]];
    const client = {
      get: async () => registered(answers.shift()),
      create: async (_kind, { metadata }) => notices.push([metadata.namespace, metadata.labels]),
    };
    assert.deepEqual(await awaitCoverage({ namespace: 'a', client }), {});
    assert.deepEqual([notices, answers], [[['elsewhere', { 'berth.dev/default-queue-in': 'a' }]], []]);
  });
});
