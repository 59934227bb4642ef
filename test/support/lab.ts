// What a test that runs inside a lab can do to it. Components are named as on the command line:
// stop('apiserver'), restart('kubelet', 'node-1'), logFile('etcd').
export { logFile, restart, start, stop, terminate } from '../../scripts/lab/components.ts';
export { apply, kubectl, kubectlJson } from '../../scripts/lab/kubectl.ts';
export { hardwareRoot, nodePath } from '../../scripts/lab/layout.ts';
export { onNode } from '../../scripts/lab/node/namespaces.ts';
export { fault } from '../../scripts/lab/node/nodes.ts';
