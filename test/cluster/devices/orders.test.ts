import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { parse, parseAllDocuments } from 'yaml';
import { DEVICE_POLICIES, INTEL_PLUGINS } from '../../../src/api/kinds.ts';
import { CONFIG_MAPS } from '../../../src/kube/resources.ts';
import { describeWithShared, sharedPath } from '../../support/captures.ts';
import {
  admin,
  given,
  merge,
  NAMESPACE,
  remove,
  targetOf,
  untilIndex,
  useSettings,
} from '../../support/cluster.ts';
import { afterTest, cleanUp } from '../../support/kube-client.ts';
import { newNamespace } from '../../support/lab-client.ts';
import { kubectl, kubectlJson } from '../../support/lab.ts';
import { soon } from '../../support/pods.ts';
import { DSAS, givenPlugin, givenPolicy, untilOrders, untilReason } from './objects.ts';

const INIT = { initImage: 'intel/any:1' };
const tryOut = (kind, spec) =>
  admin
    .create(kind, { metadata: { generateName: 'tried-' }, spec })
    .then((made) => remove(kind, targetOf(made)));

describeWithShared("Intel's manifests", function () {
  this.timeout(120_000);
  afterEach(cleanUp);
  const corpus = (...parts) => sharedPath('corpus/devices', ...parts);

  it('apply unchanged, with strict field validation, and become orders', async () => {
    const namespace = await newNamespace();
    const inIt = [`--namespace=${namespace}`];
    afterTest(() => kubectl('delete', ...inIt, '--ignore-not-found', `--kustomize=${corpus()}`));
    await kubectl('apply', ...inIt, '--validate=strict', `--kustomize=${corpus()}`);

    const files = readdirSync(corpus()).filter((file) => /(?<!kustomization)\.yaml$/.test(file));
    assert.equal(files.length, 13);
    for (const file of files) {
      const flags = [...inIt, '--dry-run=server', '--validate=strict', `--filename=${corpus(file)}`];
      // A pod needs its namespace's service account, and its webhook the mappings.
      const applied = await soon(() => kubectlJson('apply', ...flags));
      for (const [index, document] of parseAllDocuments(readFileSync(corpus(file), 'utf8')).entries()) {
        const { kind, spec } = document.toJS();
        const defaults = kind === DSAS.kind ? { driver: 'idxd' } : {};
        if (kind !== 'Pod' && kind !== 'Job')
          assert.deepEqual((applied.items?.[index] ?? applied).spec, { ...defaults, ...spec }, file);
      }
    }

    await untilOrders((orders) => {
      const outline = Object.values(orders).map(({ kind, options, provisioning }) => [
        kind,
        options,
        provisioning,
      ]);
      assert.deepEqual(outline, [
        ['Dlb', {}, {}],
        ['Dsa', { driver: 'idxd', sharedDevNum: 10 }, {}],
        ['Fpga', { mode: 'region' }, undefined],
        ['Gpu', { enableMonitoring: true, sharedDevNum: 10 }, undefined],
        ['Iaa', { sharedDevNum: 10 }, {}],
        ['Qat', { dpdkDriver: 'vfio-pci', kernelVfDrivers: ['4xxxvf', '420xxvf'], maxNumDevices: 1 }, {}],
        ['Sgx', { enclaveLimit: 110, provisionLimit: 110 }, undefined],
      ]);
      const { spec } = parse(readFileSync(corpus('deviceplugin_v1_gpudeviceplugin.yaml'), 'utf8'));
      assert.deepEqual(orders['gpudeviceplugin-sample'].nodeSelector, spec.nodeSelector);
    });
  });
});

describe("the objects of Intel's operator", function () {
  this.timeout(120_000);
  afterEach(cleanUp);

  it('are refused where the operator refuses them, and where Berth would ignore a field', async () => {
    for (const [family, spec, why] of [
      ['Gpu', { preferredAllocationPolicy: 'balanced' }, /need a sharedDevNum above 1/],
      ['Gpu', { preferredAllocationPolicy: 'packed', sharedDevNum: 1 }, /need a sharedDevNum above 1/],
      ['Gpu', { allowIDs: '0x56c0', denyIDs: '0x56c1' }, /do not go together/],
      ['Gpu', { allowIDs: '0x56C0' }, /spec.allowIDs.*lower case/],
      ['Gpu', { denyIDs: '0x56c0,' }, /spec.denyIDs/],
      ['Gpu', { denyIDs: '0x56c0, 0x56c1' }, /spec.denyIDs.*no blanks/],
      ['Gpu', { sharedDevNum: 2, resourceManager: true }, /resourceManager is not supported/],
      ['Npu', { sharedDevNum: 0 }, /spec.sharedDevNum/],
      ['Fpga', { mode: 'AF' }, /spec.mode/],
      ['Qat', { provisioningConfig: 'a', kernelVfDrivers: ['4xxxvf'] }, /needs initImage/],
      ['Qat', { ...INIT, provisioningConfig: 'a' }, /needs 4xxxvf or 420xxvf/],
      ['Qat', { ...INIT, provisioningConfig: 'a', kernelVfDrivers: ['c6xxvf'] }, /needs 4xxxvf or 420xxvf/],
      ['Dsa', { provisioningConfig: 'a', initImage: '' }, /needs initImage/],
      ['Iaa', { provisioningConfig: 'a' }, /needs initImage/],
    ])
      await assert.rejects(tryOut(INTEL_PLUGINS.get(family), spec), why, JSON.stringify(spec));
  });

  it('are accepted with any image, with empty texts and with no spec', async () => {
    for (const [family, spec] of [
      [
        'Gpu',
        { image: 'localhost/mirror:0.24.0', allowIDs: '', denyIDs: '0x46a6,0x56c0', resourceManager: false },
      ],
      ['Gpu', { preferredAllocationPolicy: 'none' }],
      ['Gpu', { preferredAllocationPolicy: 'packed', sharedDevNum: 2 }],
      ['Qat', { ...INIT, provisioningConfig: 'a', kernelVfDrivers: ['c6xxvf', '420xxvf'] }],
      ['Iaa', { provisioningConfig: '' }],
      ...[...INTEL_PLUGINS.keys()].map((each) => [each, undefined]),
    ])
      await tryOut(INTEL_PLUGINS.get(family), spec);
  });

  it("follow their ConfigMap in Berth's namespace as it comes, changes and goes", async () => {
    const untilProvisioning = (wanted) =>
      untilOrders(({ queues }) => assert.deepEqual(queues?.provisioning, wanted));
    const missing = { fault: 'there is no ConfigMap berth-system/queues' };
    await given(CONFIG_MAPS, {
      metadata: { name: 'queues', namespace: 'default' },
      data: { 'dsa.conf': '0' },
    });
    const plugin = await givenPlugin('Dsa', 'queues', { ...INIT, provisioningConfig: 'queues' });
    await untilProvisioning(missing);
    await untilReason(plugin, 'InvalidProvisioningConfig');

    const target = { name: 'queues', namespace: NAMESPACE };
    await given(CONFIG_MAPS, { metadata: target, data: { 'dsa.conf': '1' } });
    await untilProvisioning({ files: { 'dsa.conf': '1' } });
    await untilReason(plugin, 'NoDevices');
    await merge(CONFIG_MAPS, target, { data: { 'dsa.conf': '2' } });
    await untilProvisioning({ files: { 'dsa.conf': '2' } });
    await merge(CONFIG_MAPS, target, { binaryData: { 'dsa-node-1.conf': '//5bAF0A' } });
    await untilOrders(({ queues }) => assert.match(queues.provisioning.fault, /dsa-node-1.conf.*UTF-8/));
    await remove(CONFIG_MAPS, target);
    await untilProvisioning(missing);

    await remove(DSAS, targetOf(plugin));
    await untilOrders((orders) => assert.deepEqual(orders, {}));
  });
});

describe('a DevicePolicy', function () {
  this.timeout(120_000);
  afterEach(cleanUp);

  it('is refused by its field, and when the allow-list narrows it alone loses its effect', async () => {
    const spec = { hostDevices: { paths: ['/dev/ttyUSB*'] }, resource: 'example.com/serial' };
    const refusal = /spec.hostDevices.paths\[0\].*not within .*devices.allowedHostPaths \(empty\)/;
    await soon(() => assert.rejects(tryOut(DEVICE_POLICIES, spec), refusal));

    await useSettings({ devices: { allowedHostPaths: ['/dev/tty*'] } });
    await untilIndex(({ devices }) => assert.deepEqual(devices.allowedHostPaths, ['/dev/tty*']));
    const serial = await soon(() => givenPolicy('serial', spec));
    await givenPolicy('spare', { devices: { addresses: ['0000:3b:00.0'] }, exclude: true });
    await untilOrders((orders) =>
      assert.deepEqual([orders.serial?.spec, orders.spare?.generation], [spec, 1]),
    );

    await useSettings({ devices: { allowedHostPaths: ['/dev/ttyUSB0'] } });
    await untilReason(serial, 'Invalid', (_status, { Ready }) => assert.match(Ready.message, /not within/));
    await untilOrders((orders) => assert.deepEqual(Object.keys(orders), ['spare']));
  });
});
