import assert from 'node:assert/strict';
import { coordinatorToken } from '../../../scripts/lab/accounts.ts';
import { DEVICE_POLICIES } from '../../../src/api/kinds.ts';
import { isNotFound } from '../../../src/kube/errors.ts';
import { DEVICE_CLASSES } from '../../../src/kube/resources.ts';
import { admin, given, merge, remove } from '../../support/cluster.ts';
import { cleanUp } from '../../support/kube-client.ts';
import { soon } from '../../support/pods.ts';
import { call, dryRun, refused } from '../install/access.ts';

const PATH = '/apis/resource.k8s.io/v1/deviceclasses';
const givenPolicy = (name) =>
  given(DEVICE_POLICIES, { metadata: { name }, spec: { devices: { families: ['nvidia-gpu'] }, api: 'DRA' } });
const readClass = (name) => admin.get(DEVICE_CLASSES, { name });
const untilGone = (name) => soon(() => assert.rejects(readClass(name), isNotFound));
const untilReason = (name, reason) =>
  soon(async () => {
    const { status } = await admin.get(DEVICE_POLICIES, { name });
    assert.equal(status.conditions.find(({ type }) => type === 'Ready').reason, reason);
  });

describe('DeviceClasses', function () {
  this.timeout(60_000);
  afterEach(cleanUp);

  it('exist for as long as a policy asks for DRA, and are restored', async () => {
    const name = 'kept';
    await givenPolicy(name);
    const { spec } = await soon(() => readClass(name));
    assert.match(spec.selectors[0].cel.expression, /driver == 'devices.berth.dev' && .*policy == 'kept'$/);
    for (const upset of [
      () => remove(DEVICE_CLASSES, { name }),
      () => merge(DEVICE_CLASSES, { name }, { spec: { selectors: null } }),
    ]) {
      await upset();
      await soon(async () => assert.deepEqual((await readClass(name)).spec, spec));
    }
    await merge(DEVICE_POLICIES, { name }, { spec: { api: 'DevicePlugin' } });
    await untilGone(name);
    await merge(DEVICE_POLICIES, { name }, { spec: { api: 'DRA' } });
    await soon(() => readClass(name));
    await remove(DEVICE_POLICIES, { name });
    await untilGone(name);
  });

  it("of someone else's are left alone, and reported on the policy", async () => {
    const name = 'taken';
    const theirs = await given(DEVICE_CLASSES, { metadata: { name }, spec: {} });
    await givenPolicy(name);
    await untilReason(name, 'NoDeviceClass');
    assert.deepEqual(await readClass(name), theirs);
    await remove(DEVICE_CLASSES, { name });
    await untilReason(name, 'NoDevices');
    assert.equal((await readClass(name)).spec.selectors.length, 1);
  });

  it("are out of the coordinator's reach unless they are marked, and select only Berth's devices", async () => {
    const token = await coordinatorToken();
    const labels = { 'berth.dev/module': 'devices' };
    const own = "device.driver == 'devices.berth.dev' && true";
    const selecting = (expression) => ({ selectors: [{ cel: { expression } }] });
    const create = (metadata, spec) =>
      call(token, 'POST', dryRun(PATH), { metadata: { name: 'a', ...metadata }, spec });
    await create({ labels }, selecting(own));
    await refused(create({}, selecting(own)), "marked as Berth's");
    const config = [{ opaque: { driver: 'gpu.example.com', parameters: {} } }];
    for (const spec of [{}, selecting('true'), selecting(`${own} || true`), { ...selecting(own), config }])
      await refused(create({ labels }, spec), "select Berth's devices");

    const { metadata } = await given(DEVICE_CLASSES, { metadata: { name: 'theirs' }, spec: {} });
    const seized = { metadata: { ...metadata, labels }, spec: selecting(own) };
    await refused(call(token, 'PUT', `${PATH}/theirs`, seized), "marked as Berth's");
    await refused(call(token, 'DELETE', `${PATH}/theirs`), "marked as Berth's");
  });
});
