// A DRA driver on a scratch host, and the kubelet's side of its socket.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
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

/** A kubelet accepts each new socket, unless `registers` is false. */
export function startDriver(root, client, nodeName, { standalone, registers = true, ...timing } = {}) {
  const stopping = new AbortController();
  const driver = new DraDriver(
    {
      host: new Host(root),
      client,
      standalone,
      nodeName,
      log: pino({ enabled: false }),
      timing: { pollMs: 50, graceMs: 60_000, registrationMs: 60_000, ...timing },
      onChange: () => driver.changes++,
    },
    stopping.signal,
  );
  const running = Promise.all([driver.run(), registers && acceptSockets(root, stopping.signal)]);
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

async function acceptSockets(root, signal) {
  for (let accepted; !signal.aborted; await sleep(10)) {
    const made = statSync(join(root, SOCKET), { throwIfNoEntry: false })?.ctimeMs;
    if (made && made !== accepted)
      accepted = await giveVerdict(root, { registered: true }).then(
        () => made,
        () => undefined,
      );
  }
}

let protos;

async function call(root, service, method, request) {
  protos ??= loadSync(['proto/dra.proto', 'proto/pluginregistration.proto'], { defaults: true });
  const Kubelet = makeGenericClientConstructor(protos[service], service);
  const options = { 'grpc.use_local_subchannel_pool': 1, 'grpc.enable_http_proxy': 0 };
  const kubelet = new Kubelet(`unix:${join(root, SOCKET)}`, credentials.createInsecure(), options);
  try {
    return await promisify(kubelet[method].bind(kubelet))(request);
  } finally {
    kubelet.close();
  }
}

export const untilListening = (root) => eventually(() => assert.ok(existsSync(join(root, SOCKET))));

export const giveVerdict = (root, verdict) =>
  call(root, 'pluginregistration.Registration', 'NotifyRegistrationStatus', verdict);

export async function askDriver(root, method, ...claims) {
  await untilListening(root);
  const names = claims.map(({ metadata }) => metadata);
  const { byUid } = await call(root, 'k8s.io.kubelet.pkg.apis.dra.v1.DRAPlugin', method, { claims: names });
  return names.map(({ uid }) => byUid[uid]);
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
