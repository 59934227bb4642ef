import assert from 'node:assert/strict';
import { NLB3 } from '../../../scripts/lab/hardware/fpga.ts';
import {
  ACCELERATOR_FUNCTIONS,
  INTEL_PLUGINS,
  NODE_INVENTORIES,
  NODE_POLICIES,
} from '../../../src/api/kinds.ts';
import { audienceOf } from '../../../src/api/digest.ts';
import { NODES, PODS } from '../../../src/kube/resources.ts';
import { describeWithShared, sharedPath } from '../../support/captures.ts';
import { admin, given, merge, useSettings } from '../../support/cluster.ts';
import { afterTest, cleanUp } from '../../support/kube-client.ts';
import { newNamespace } from '../../support/lab-client.ts';
import { kubectl, kubectlJson, start, terminate } from '../../support/lab.ts';
import { soon } from '../../support/pods.ts';
import { givenPolicy, untilOrders as untilListed } from '../devices/objects.ts';

const { interfaceId, afuId } = NLB3;
const REGION = `fpga.intel.com/region-${interfaceId}`;
const VARIABLES = [
  { name: 'FPGA_REGION_1', value: interfaceId },
  { name: 'FPGA_AFU_1', value: afuId },
];

const podWith = (namespace, name, limits, { env, nodeName } = {}) => ({
  metadata: { name, namespace },
  spec: { nodeName, containers: [{ name: 'main', image: 'none', env, resources: { limits } }] },
});

const givenPlugin = () =>
  given(INTEL_PLUGINS.get('Fpga'), {
    metadata: { name: 'regions' },
    spec: { mode: 'region', initImage: 'intel/intel-fpga-initcontainer:0.36.0' },
  });

async function givenRegionNode() {
  const metadata = { name: 'with-regions' };
  await given(NODES, { metadata });
  const devices = [{ resource: REGION, id: 'dfl-fme.0', healthy: true }];
  await given(NODE_INVENTORIES, { metadata, spec: { policy: '', devices, groups: {}, problems: [] } });
  return metadata.name;
}

describeWithShared("Intel's sample FPGA pods", function () {
  this.timeout(60_000);
  afterEach(cleanUp);

  it("are mapped by Intel's sample objects, in their own namespace only", async () => {
    const [namespace, other] = [await newNamespace(), await newNamespace()];
    const file = (name) => `--filename=${sharedPath('corpus/devices', `${name}.yaml`)}`;
    const admit = (name, into = namespace) =>
      kubectlJson('create', '--dry-run=server', `--namespace=${into}`, file(`test-fpga-${name}`));
    await kubectl('create', `--namespace=${namespace}`, file('mappings-collection'));
    afterTest(() => kubectl('delete', `--namespace=${namespace}`, 'af,fpga', '--all', '--wait=false'));

    for (const [name, resource, variables] of [
      ['orchestrated', REGION, VARIABLES],
      ['preprogrammed', NLB3.resource],
    ]) {
      const amounts = { [resource]: '1', cpu: '1', 'hugepages-2Mi': '20Mi' };
      await soon(async () => {
        const [{ resources, env }] = (await admit(name)).spec.containers;
        assert.deepEqual([resources, env], [{ limits: amounts, requests: amounts }, variables]);
      });
    }
    // With no object that concerns it, a pod is another plugin's business.
    assert.equal((await admit('orchestrated', other)).spec.containers[0].env, undefined);
    await givenPlugin();
    await assert.rejects(
      admit('orchestrated', other),
      /no AcceleratorFunction or FpgaRegion in this namespace/,
    );
  });
});

describe('Pods that ask for FPGA regions', function () {
  this.timeout(90_000);
  let namespace;

  beforeEach(async () => {
    namespace = await newNamespace();
    await given(ACCELERATOR_FUNCTIONS, {
      metadata: { name: 'nlb3', namespace },
      spec: { interfaceId, afuId, mode: 'region' },
    });
  });
  afterEach(cleanUp);

  async function givenPod(pod) {
    const created = await admin.create(PODS, pod);
    const { name, namespace: where } = pod.metadata;
    afterTest(() => kubectl('delete', 'pod', name, `--namespace=${where}`, '--force', '--ignore-not-found'));
    return created;
  }
  const stored = async () => (await admin.list(NODE_POLICIES)).items.filter(({ spec }) => spec.bitstreams);
  const untilOrders = (expected) =>
    soon(async () => {
      const orders = (await stored()).map(({ spec: { bitstreams } }) => [
        bitstreams.podUid,
        bitstreams.containers,
      ]);
      assert.deepEqual(Object.fromEntries(orders), expected);
    });

  it('keep their own variables, and can be created again as they were stored', async () => {
    const own = [
      { name: 'Z', valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath: 'metadata.name' } } },
      { name: 'A', value: 'a' },
    ];
    const env = [{ name: 'FPGA_AFU_9', value: 'forged' }, ...own];
    const { spec } = await givenPod(podWith(namespace, 'first', { 'fpga.intel.com/nlb3': 1 }, { env }));
    assert.deepEqual(spec.containers[0].env, [...own, ...VARIABLES]);
    assert.deepEqual((await givenPod({ metadata: { name: 'copy', namespace }, spec })).spec, spec);
  });

  it('each have an order for their node while they run, whether or not the webhook saw them', async () => {
    const nodeName = await givenRegionNode();
    const on = (options) => ({ nodeName, ...options });
    const mapped = await givenPod(podWith(namespace, 'mapped', { 'fpga.intel.com/nlb3': 1 }, on()));
    // The webhook is not called for this namespace.
    const unseen = await givenPod(podWith('kube-system', 'unseen', { [REGION]: 1 }, on()));
    await givenPod(podWith(namespace, 'plain', {}, on({ env: VARIABLES })));
    await givenPod(podWith(namespace, 'elsewhere', { 'fpga.intel.com/nlb3': 1 }, { nodeName: 'another' }));

    const forMapped = { [mapped.metadata.uid]: { main: [{ interfaceId, afuId }] } };
    await untilOrders({ ...forMapped, [unseen.metadata.uid]: { main: [] } });
    for (const { metadata } of await stored())
      assert.equal(metadata.labels['berth.dev/audience'], audienceOf(nodeName));

    // Once the new leader has dropped the order of a pod that ended meanwhile, it has judged them all.
    const [before] = (await stored()).filter(({ spec }) => spec.bitstreams.podUid === mapped.metadata.uid);
    await terminate('coordinator');
    await kubectl(
      'patch',
      'pod/unseen',
      '--namespace=kube-system',
      '--subresource=status',
      '--patch={"status":{"phase":"Failed"}}',
    );
    await start('coordinator');
    await untilOrders(forMapped);
    assert.deepEqual(await stored(), [before]);

    await merge(NODE_INVENTORIES, { name: nodeName }, { spec: { devices: [] } });
    await untilOrders({});
  });

  it('hold up no new exclusion while they cannot be listed', async () => {
    const role = 'clusterrole/berth-coordinator';
    const { rules } = await kubectlJson('get', role);
    const grant = (rules) => kubectl('patch', role, '--type=merge', `--patch=${JSON.stringify({ rules })}`);
    afterTest(() => grant(rules));
    await grant(rules.filter(({ resources }) => !resources.includes('pods')));
    await givenRegionNode();
    // The module starts anew, and so has to list them.
    await useSettings({ devices: { allowedHostPaths: ['/dev/null'] } });
    await soon(() =>
      givenPolicy('null', { hostDevices: { paths: ['/dev/null'] }, resource: 'example.com/null' }),
    );

    await givenPolicy('spare', { devices: { families: ['intel-fpga'] }, exclude: true });
    await untilListed((orders) => assert.deepEqual(Object.keys(orders), ['null', 'spare']));
  });
});
