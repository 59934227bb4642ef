import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { kubeconfigOf, LAB_ENV } from '../../scripts/lab/layout.ts';
import { eventually } from '../support/eventually.ts';
import { apply, hardwareRoot, kubectl, onNode } from '../support/lab.ts';

const NAMESPACE = 'lab-itself';

const inPod = (name, ...command) => kubectl('exec', '-n', NAMESPACE, name, '--', ...command);

function webServer(name, nodeName) {
  const script = `echo ${name} > /tmp/index.html; exec httpd -f -h /tmp`;
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, namespace: NAMESPACE, labels: { app: 'web' } },
    spec: {
      nodeName,
      hostname: name,
      subdomain: 'web',
      terminationGracePeriodSeconds: 0,
      containers: [{ name: 'web', image: 'localhost/busybox:1', command: ['sh', '-c', script] }],
    },
  };
}

describe('the lab', function () {
  this.timeout(60_000);

  before(async () => {
    await kubectl('create', 'namespace', NAMESPACE);
    await apply({
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: 'web', namespace: NAMESPACE },
      spec: { clusterIP: 'None', selector: { app: 'web' } },
    });
    // Pods are refused until their namespace has its service account.
    await eventually(() => apply(webServer('left', 'node-1')));
    await apply(webServer('right', 'node-2'));
    await kubectl('wait', '-n', NAMESPACE, '--for=condition=Ready', 'pods', '--all');
  });

  after(() => kubectl('delete', 'namespace', NAMESPACE, '--wait=false'));

  it('lets a pod reach one on the other node by its DNS name', async () => {
    const url = `http://right.web.${NAMESPACE}.svc.cluster.local`;
    assert.equal(await eventually(() => inPod('left', 'wget', '-qO-', url)), 'right\n');
  });

  it('has no route out, and no link but those to its nodes', () => {
    const ip = (object) => JSON.parse(execFileSync('ip', ['-json', object], { env: LAB_ENV }));
    assert.deepEqual(
      ip('route').map((route) => route.dst),
      ['192.0.2.0/24'],
    );
    assert.deepEqual(
      ip('link')
        .map((link) => link.ifname)
        .sort(),
      ['lab', 'lo', 'node-1', 'node-2'],
    );
  });

  it("shows a node its simulated PCI devices and none of the host's", async () => {
    const seen = await onNode('node-1', 'ls', '/sys/bus/pci/devices');
    assert.deepEqual(
      seen.trim().split('\n'),
      readdirSync(`${hardwareRoot('node-1')}/sys/bus/pci/devices`).sort(),
    );
  });

  it("keeps what a node writes away from the host's files", async () => {
    await onNode('node-1', 'mkdir', '/etc/berth-lab-test');
    assert.equal(existsSync('/etc/berth-lab-test'), false);
    const options = await onNode('node-1', 'findmnt', '--noheadings', '--output=OPTIONS', '/usr');
    assert.match(options, /^ro,/);
  });

  it('lets a kubelet change its own Node and no other', async () => {
    const label = (node) =>
      kubectl(
        `--kubeconfig=${kubeconfigOf('node-1')}`,
        'patch',
        'node',
        node,
        '--dry-run=server',
        '-p',
        '{"metadata":{"labels":{"a":"b"}}}',
      );
    await label('node-1');
    await assert.rejects(label('node-2'), /forbidden/);
  });
});
