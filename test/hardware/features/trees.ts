import assert from 'node:assert/strict';
import { Host } from '../../../src/hardware/host.ts';
import { HardwareMonitor } from '../../../src/hardware/monitor.ts';
import { isUnknown } from '../../../src/rules/unknown-keys.ts';
import { scratchDirectory } from '../../support/scratch.ts';

export const NFD = 'feature.node.kubernetes.io/';
export const CPUS = 'sys/devices/system/cpu';

/** A host with /sys and /proc mounted and nothing else but these files. */
export const hostWith = (files) =>
  new Host(scratchDirectory({ 'sys/kernel/uevent_seqnum': '1\n', 'proc/uptime': '1 1\n', ...files }));

/** Puts a directory in a file's place: permissions would not stop root from reading it. */
export const unreadable = (path) => ({ [`${path}/entry`]: '' });

/** The labels that start with a prefix, without it. */
export const under = (prefix, labels) =>
  Object.fromEntries(
    Object.entries(labels)
      .filter(([key]) => key.startsWith(prefix))
      .map(([key, value]) => [key.slice(prefix.length), value]),
  );

/** What the agent would know after one look. */
export async function summaryOf(host, texts = {}, options = {}) {
  const monitor = new HardwareMonitor(host, { resident: false, families: [], ...options });
  monitor.configure(texts);
  await monitor.tick();
  monitor.close();
  return monitor.summary;
}

export const factsOf = async (host, texts) => (await summaryOf(host, texts)).facts;

/** The worker's labels and Intel's together. */
export async function findingsOf(host) {
  const { facts, labels, unknownLabels, problems } = await summaryOf(host);
  return {
    labels: { ...facts.labels, ...labels },
    unknownLabels: [...facts.unknownLabels, ...unknownLabels],
    problems,
  };
}

/** NFD's labels under a prefix, on a host that must raise no problem. */
export async function labelsOf(host, prefix, workerConfig) {
  const { facts, problems } = await summaryOf(host, { workerConfig });
  assert.deepEqual([problems, facts.unknownFeatures], [[], []]);
  return under(NFD + prefix, facts.labels);
}

export function assertOnlyUsersLabelsUnknown({ unknownLabels }) {
  const users = [`${NFD}rack`, 'example.com/rack'];
  const keys = [...users, `${NFD}pci-0302_10de.present`];
  assert.deepEqual(
    keys.filter((key) => isUnknown(key, unknownLabels)),
    users,
  );
}

export const x86Cpuinfo = ({ vendor = 'GenuineIntel', family = 6, model = 143, flags = '' } = {}) => ({
  'proc/cpuinfo': `processor\t: 0\nvendor_id\t: ${vendor}\ncpu family\t: ${family}\nmodel\t\t: ${model}\nflags\t\t: ${flags}\n`,
});

export const pciFunction = (address, attributes) =>
  Object.fromEntries(
    Object.entries(attributes).map(([name, value]) => [
      `sys/bus/pci/devices/${address}/${name}`,
      `${String(value)}\n`,
    ]),
  );
