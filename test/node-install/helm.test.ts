// One install from beginning to end, so each test builds on the one before.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { run } from '../../scripts/lab/processes.ts';
import { CHART, helm } from '../cluster/install/helm.ts';
import { apply, kubectl, kubectlJson } from '../support/lab.ts';
import { deletePods, getNode, runPod, soon, untilAllocatable } from '../support/pods.ts';

const NAMESPACE = 'accelerators';
const IN_IT = `--namespace=${NAMESPACE}`;
const F = 'feature.node.kubernetes.io';
const GPU = 'gpu.intel.com/i915';
const DISCOVERY = 'nodefeaturediscoveries.nfd.kubernetes.io';

const install = (values) =>
  helm(['upgrade', '--install', 'ours', CHART, IN_IT, '--create-namespace'], values);
const uninstall = () => run(['helm', 'uninstall', 'ours', IN_IT, '--timeout=90s']);
const rollout = (name) => kubectl('rollout', 'status', name, IN_IT, '--timeout=90s');
const podsOf = async (component) =>
  (await kubectlJson('get', 'pods', IN_IT, `--selector=app.kubernetes.io/component=${component}`)).items;
const untilNoPods = () =>
  soon(async () => assert.equal(await kubectl('get', 'pods', IN_IT, '--output=name'), ''));

const labelsOf = async (node) => (await getNode(node)).metadata.labels;
const untilLabel = (key, value) => soon(async () => assert.equal((await labelsOf('node-1'))[key], value));

const rule = (name, fields) => ({
  apiVersion: 'nfd.k8s-sigs.io/v1alpha1',
  kind: 'NodeFeatureRule',
  metadata: { name },
  spec: { rules: [{ name, ...fields }] },
});
const labelRule = (name, value) => rule(name, { labels: { [name]: value } });
const discovery = (name, spec) => ({
  apiVersion: 'nfd.kubernetes.io/v1',
  kind: 'NodeFeatureDiscovery',
  // As one that NFD's operator has managed.
  metadata: { name, namespace: 'default', finalizers: ['nfd-finalizer'] },
  spec,
});
const brokenRule = rule('broken', {
  matchFeatures: [{ feature: 'cpu.cpuid', matchName: { op: 'InRegexp', value: ['('] } }],
});
const untilWebhookServes = () => soon(() => assert.rejects(apply(brokenRule), /features.berth.dev" denied/));

/** Notes when each version of the Lease arrives, and who holds it. */
function watchLease() {
  const template = '--output=jsonpath={.spec.holderIdentity}{"\\n"}';
  const child = spawn('kubectl', ['get', 'lease/berth-coordinator', IN_IT, '--watch', template]);
  const seen = [];
  createInterface(child.stdout).on('line', (holder) => seen.push({ holder, at: performance.now() }));
  return { seen, stop: () => child.kill() };
}

describe('a Helm release', function () {
  this.timeout(150_000);
  this.bail(true);

  it('installs in any namespace, with a coordinator on each node, and serves devices and rules', async () => {
    await soon(async () => {
      for (const node of ['node-1', 'node-2']) assert.equal((await getNode(node)).spec.taints, undefined);
    });
    await install();
    for (const name of ['deployment/berth-coordinator', 'daemonset/berth-agent']) await rollout(name);
    assert.deepEqual((await podsOf('coordinator')).map(({ spec }) => spec.nodeName).sort(), [
      'node-1',
      'node-2',
    ]);
    await untilAllocatable('node-1', GPU, 4);

    await untilWebhookServes();
    await apply(labelRule('kept', 'first'));
    await untilLabel(`${F}/kept`, 'first');
  });

  it('refuses a second release, and names the first', async () => {
    const second = helm(['install', 'second', CHART, '--namespace=default']);
    await assert.rejects(second, /exists and cannot be imported.*"ours"/);
  });

  it('applies changed settings with no restart, and keeps its webhooks', async () => {
    const pods = () => kubectl('get', 'pods', IN_IT, '--output=jsonpath={..uid} {..restartCount}');
    const webhooks = () => kubectlJson('get', 'validatingwebhookconfiguration/berth');
    const before = [await pods(), (await webhooks()).metadata.generation];
    const taint = { key: 'example.com/special', value: 'yes', effect: 'PreferNoSchedule' };
    await apply(rule('tainting', { taints: [taint] }));

    await install({ features: { worker: { core: { labelSources: ['all', '-kernel'] } } } });
    await untilLabel(`${F}/kernel-version.major`, undefined);
    assert.deepEqual([await pods(), (await webhooks()).metadata.generation], before);

    await install({ features: { taintKeys: [taint.key], master: { enableTaints: true } } });
    await soon(async () => assert.deepEqual((await getNode('node-1')).spec.taints, [taint]));
    await kubectl('delete', 'nodefeaturerule/tainting');
    await soon(async () => assert.equal((await getNode('node-1')).spec.taints, undefined));
    await rollout('deployment/berth-coordinator');
  });

  it('has a live leader within 3 s, and answers webhooks throughout, in a rolling restart', async () => {
    await soon(async () => assert.equal((await podsOf('coordinator')).length, 2));
    const old = (await podsOf('coordinator')).map(({ metadata }) => metadata.name);
    const isNew = ({ holder }) => holder !== '' && !old.some((name) => holder.startsWith(name));
    const { seen, stop } = watchLease();
    try {
      await soon(() => assert.ok(seen.length > 0));
      await kubectl('rollout', 'restart', 'deployment/berth-coordinator', IN_IT);
      const deadline = performance.now() + 90_000;
      while (
        !isNew(seen.at(-1)) ||
        (await podsOf('coordinator')).some(({ metadata }) => old.includes(metadata.name))
      ) {
        assert.ok(performance.now() < deadline, 'the restart does not end');
        await assert.rejects(apply(brokenRule), /features.berth.dev" denied/);
      }
    } finally {
      stop();
    }
    // A holder is last known to be alive when it renews or releases the Lease.
    const gaps = seen.flatMap(({ holder, at }, i) =>
      i > 0 && holder !== '' && holder !== seen[i - 1].holder ? [at - seen[i - 1].at] : [],
    );
    assert.ok(gaps.length > 0 && Math.max(...gaps) < 3000, `handovers took ${gaps.join(', ')} ms`);
  });

  it("uninstalls with every coordinator down, and deletes or strands no user's object", async () => {
    await apply(labelRule('doomed', 'true'));
    for (const name of ['kept', 'doomed']) await apply(discovery(name, { instance: '' }));
    await untilLabel(`${F}/doomed`, 'true');
    const labels = await labelsOf('node-1');
    assert.ok(labels[`${F}/kernel-version.major`]);

    await kubectl('scale', 'deployment/berth-coordinator', IN_IT, '--replicas=0');
    await soon(async () => assert.deepEqual(await podsOf('coordinator'), []));
    const workload = await runPod('node-1', { [GPU]: 1 });
    await uninstall();
    await untilNoPods();

    const kinds =
      'clusterroles,clusterrolebindings,validatingadmissionpolicies,validatingwebhookconfigurations';
    assert.doesNotMatch(await kubectl('get', kinds, '--output=name'), /berth/);
    assert.deepEqual(await labelsOf('node-1'), labels);
    assert.equal((await kubectlJson('get', 'pod', workload)).status.phase, 'Running');
    await deletePods();

    await apply(labelRule('kept', 'second'));
    await kubectl('patch', `${DISCOVERY}/kept`, '--type=merge', '--patch={"spec":{"enableTaints":true}}');
    await kubectl('delete', 'nodefeaturerule/doomed', `${DISCOVERY}/doomed`, '--timeout=10s');
  });

  it('picks those objects up again in a second install', async () => {
    await install({ features: { namespaces: ['default'] } });
    await untilLabel(`${F}/kept`, 'second');
    await untilLabel(`${F}/doomed`, undefined);
    await soon(async () => {
      const { metadata, status } = await kubectlJson('get', `${DISCOVERY}/kept`);
      const available = status.conditions.find(({ type }) => type === 'Available');
      assert.deepEqual([available.status, available.observedGeneration], ['True', metadata.generation]);
    });
    await untilWebhookServes();
  });

  it('leaves the labels when it is uninstalled while the coordinators run', async () => {
    const labels = await labelsOf('node-1');
    await uninstall();
    await untilNoPods();
    assert.deepEqual(await labelsOf('node-1'), labels);
    assert.equal(await kubectl('get', 'crds', '--selector=berth.dev/module=features', '--output=name'), '');
  });

  it('serves devices as a standalone install', async () => {
    await untilAllocatable('node-2', GPU, 0);
    await kubectl('label', 'node/node-2', 'gpu.intel.com/product-');
    await install({ standalone: true });
    await untilAllocatable('node-2', GPU, 4);
    await soon(async () => assert.equal((await labelsOf('node-2'))['gpu.intel.com/product'], 'Flex_170'));
    assert.deepEqual(await podsOf('coordinator'), []);
  });
});
