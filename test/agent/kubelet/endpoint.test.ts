import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { promisify } from 'node:util';
import { credentials, makeClientConstructor } from '@grpc/grpc-js';
import { Endpoint } from '../../../src/agent/kubelet/endpoint.ts';
import { DEVICE_PLUGIN } from '../../../src/agent/kubelet/protocol.ts';
import { eventually } from '../../support/eventually.ts';
import { scratchDirectory } from '../../support/scratch.ts';

describe("a resource's endpoint", () => {
  const gpu = { id: 'a', numaNode: 1, grant: { nodes: ['/dev/a'] } };
  let devices, path, endpoint, client;

  beforeEach(async () => {
    devices = [gpu];
    path = `${scratchDirectory()}/plugin.sock`;
    endpoint = await Endpoint.open(path, {
      devices: () => devices,
      onWatchersChange() {},
      onAllocate() {},
      onAllocateAnswered() {},
    });
    client = new (makeClientConstructor(DEVICE_PLUGIN, 'DevicePlugin'))(
      `unix:${path}`,
      credentials.createInsecure(),
    );
  });
  afterEach(() => {
    client.close();
    endpoint.close();
  });

  function watch() {
    const seen = { lists: [], ended: false };
    seen.stream = client.ListAndWatch({});
    seen.stream
      .on('data', (list) => seen.lists.push(list.devices[0].health))
      .on('error', () => (seen.ended = true));
    return seen;
  }

  it('sends a list at once, and then only when it changes', async () => {
    const { lists } = watch();
    await eventually(() => assert.equal(lists.length, 1));
    for (const change of [{ model: 'renamed' }, { fault: 'one' }, { fault: 'another' }, {}]) {
      devices = [{ ...gpu, ...change }];
      endpoint.publish();
    }
    await eventually(() => assert.deepEqual(lists, ['Healthy', 'Unhealthy', 'Healthy']));
  });

  it('notices when its stream is closed', async () => {
    const { stream } = watch();
    await eventually(() => assert.equal(endpoint.watched, true));
    stream.cancel();
    await eventually(() => assert.equal(endpoint.watched, false));
  });

  it('ends its streams and removes its socket when it closes', async () => {
    const seen = watch();
    await eventually(() => assert.equal(endpoint.watched, true));
    endpoint.close();
    await eventually(() => assert.deepEqual([seen.ended, existsSync(path)], [true, false]));
  });

  it('answers for each container, and refuses with the reason', async () => {
    const allocate = promisify(client.Allocate.bind(client));
    const { containers } = await allocate({ containers: [{ ids: ['a'] }, { ids: [] }] });
    assert.deepEqual(
      containers.map((container) => container.devices),
      [[{ containerPath: '/dev/a', hostPath: '/dev/a', permissions: 'rw' }], []],
    );
    await assert.rejects(
      allocate({ containers: [{ ids: ['b'] }] }),
      /FAILED_PRECONDITION: there is no device "b"/,
    );
  });

  it('names the limit when its path is too long for a socket', () =>
    assert.rejects(Endpoint.open(`/${'x'.repeat(107)}`, {}), /107 bytes/));
});
