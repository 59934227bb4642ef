// The built agent, under its real account, for a Node that has no kubelet.
import assert from 'node:assert/strict';
import { agentToken, kubeconfigWith } from '../../scripts/lab/accounts.ts';
import { specDigest } from '../../src/api/digest.ts';
import { NODE_INVENTORIES, NODE_POLICIES } from '../../src/api/kinds.ts';
import { NODES } from '../../src/kube/resources.ts';
import { startProgram } from './berth.ts';
import { admin, given, merge } from './cluster.ts';
import { soon } from './pods.ts';
import { scratchDirectory } from './scratch.ts';

const MACHINE = {
  'proc/sys/kernel/osrelease': '5.14.0-427.13.1.el9_4.x86_64\n',
  'proc/modules': 'vfio 1 0 - Live 0x0\n',
  'proc/cpuinfo': 'processor : 0\nvendor_id : GenuineIntel\ncpu family : 6\nmodel : 143\nflags : fpu avx\n',
  'etc/os-release': 'ID=rhel\nVERSION_ID="9.4"\n',
  'sys/bus/pci/devices/0000:01:00.0/class': '0x030200\n',
  'sys/bus/pci/devices/0000:01:00.0/vendor': '0x10de\n',
  'sys/bus/pci/devices/0000:01:00.0/device': '0x2330\n',
  'sys/bus/pci/devices/0000:01:00.0/subsystem_vendor': '0x10de\n',
  'sys/bus/pci/devices/0000:01:00.0/subsystem_device': '0x16c1\n',
};

let made = 0;

/** A ready Node and its agent, for the length of the test. `fields` is what the Node has before the agent starts. */
export async function simulateNode({ files = {}, fields = {} } = {}) {
  const name = `simulated-${process.pid}-${made++}`;
  const target = { name };
  await given(NODES, { ...fields, metadata: { ...fields.metadata, name } });
  const conditions = [{ type: 'Ready', status: 'True', lastHeartbeatTime: new Date().toISOString() }];
  await merge(NODES, { name, subresource: 'status' }, { status: { conditions } });

  const root = scratchDirectory({ ...MACHINE, ...files });
  const flags = [
    '--host-root',
    root,
    '--node-name',
    name,
    '--kubeconfig',
    kubeconfigWith(await agentToken(name)),
  ];
  const inventory = () => admin.get(NODE_INVENTORIES, target);
  const node = {
    name,
    root,
    get: () => admin.get(NODES, target),
    until: (check) => soon(async () => check(await node.get())),
    untilLabel: (key, value) => node.until(({ metadata }) => assert.equal(metadata.labels?.[key], value)),
    untilInventory: (check) => soon(async () => check((await inventory()).spec)),
    /** Until the agent has applied the policy that is stored now. */
    untilCurrent: () =>
      soon(async () => {
        const index = await admin.get(NODE_POLICIES, { name: 'index' });
        assert.equal((await inventory()).spec.policy, specDigest(index));
      }),
    async startAgent() {
      node.agent?.child.kill();
      await node.agent?.exited;
      node.agent = await startProgram('agent', ...flags);
    },
  };
  await node.startAgent();
  await node.untilCurrent();
  return node;
}
