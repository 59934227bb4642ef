// A DRA driver on a scratch host, and the kubelet's side of its socket.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { credentials, makeGenericClientConstructor } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import pino from 'pino';
import { DraDriver } from '../../src/agent/dra/driver.ts';
import { draName } from '../../src/agent/dra/names.ts';
import { placeOf } from '../../src/hardware/devices/device.ts';
import { Host } from '../../src/hardware/host.ts';
import { eventually } from './eventually.ts';
import { afterTest } from './kube-client.ts';
import { scratchDirectory } from './scratch.ts';

export const DRIVER = 'devices.berth.dev';
export const SOCKET = `var/lib/kubelet/plugins_registry/${DRIVER}-reg.sock`;
export const RECORDS = 'var/lib/berth/dra.json';
export const CDI = 'var/run/cdi';

export const scratchHost = (files = {}) =>
  scratchDirectory({ 'var/lib/kubelet/plugins_registry/.keep': '', ...files });

/** The Intel GPU on bus `slot`, which the kernel calls `card`. */
export function gpu(slot, fields = {}, card = slot) {
  return {
    resource: 'gpu.intel.com/i915',
    id: `card${card}-0`,
    address: `0000:0${slot}:00.0`,
    numaNode: 0,
    grant: { nodes: [`/dev/dri/card${card}`], env: { CARDS: String(card) } },
    requiredPaths: [],
    ...fields,
  };
}

export function offersOf(device, { replicas = 1, family = 'intel-gpu', policy = 'gpus', withheld } = {}) {
  const listing = { device, family, place: placeOf(device, family), resource: DRIVER, replicas, policy };
  return Array.from({ length: replicas }, (_, replica) => ({
    listing,
    replica,
    id: draName(device, family, replicas > 1 ? replica : undefined),
    withheld,
  }));
}

export function startDriver(root, client, nodeName, graceMs = 60_000) {
  const stopping = new AbortController();
  const log = pino({ enabled: false });
  const deps = { host: new Host(root), client, nodeName, log, timing: { pollMs: 50, graceMs } };
  const driver = new DraDriver({ ...deps, onChange: () => driver.changes++ }, stopping.signal);
  const running = driver.run();
  driver.changes = 0;
  driver.offer = (offers, node, listings = offers?.map(({ listing }) => listing)) =>
    driver.update(offers, node, listings);
  driver.stop = () => {
    stopping.abort();
    return running;
  };
  afterTest(driver.stop);
  return driver;
}

let protos;

export async function askDriver(root, method, ...claims) {
  protos ??= loadSync('proto/dra.proto', { defaults: true });
  await eventually(() => assert.ok(existsSync(join(root, SOCKET))));
  const Kubelet = makeGenericClientConstructor(
    protos['k8s.io.kubelet.pkg.apis.dra.v1.DRAPlugin'],
    'DRAPlugin',
  );
  const options = { 'grpc.use_local_subchannel_pool': 1, 'grpc.enable_http_proxy': 0 };
  const kubelet = new Kubelet(`unix:${join(root, SOCKET)}`, credentials.createInsecure(), options);
  try {
    const names = claims.map(({ metadata }) => metadata);
    const { byUid } = await promisify(kubelet[method].bind(kubelet))({ claims: names });
    return names.map(({ uid }) => byUid[uid]);
  } finally {
    kubelet.close();
  }
}

/** The edits of each CDI device on a host, by its qualified name. */
export function cdiDevices(root) {
  const specs = readdirSync(join(root, CDI)).map((name) =>
    JSON.parse(readFileSync(join(root, CDI, name), 'utf8')),
  );
  return new Map(
    specs.flatMap(({ kind, devices }) =>
      devices.map(({ name, containerEdits }) => [`${kind}=${name}`, containerEdits]),
    ),
  );
}
