import { join, resolve } from 'node:path';

export const PROJECT = resolve(import.meta.dirname, '../..');
/** What is kept from one lab to the next. */
export const CACHE = join(PROJECT, '.lab');

/** A running lab's files. They are in memory, and exist only in its mount namespace. */
export const LAB = '/run/berth-lab';
export const BIN = join(LAB, 'bin');
export const KUBECONFIG = join(LAB, 'admin.kubeconfig');

/** The environment of the lab's own processes, which owe nothing to the caller's. */
export const LAB_ENV = {
  PATH: `${BIN}:/usr/sbin:/usr/bin:/sbin:/bin`,
  HOME: LAB,
  KUBECONFIG,
  KUBECACHEDIR: join(LAB, 'kubectl-cache'),
};

export const NODE_NAMES = ['node-1', 'node-2'];

// Both ranges are reserved for documentation by RFC 5737, so no address here is also a real one.
export const SUBNET = '192.0.2.0/24';
export const GATEWAY = '192.0.2.1';
export const SERVICE_RANGE = '198.51.100.0/24';
export const API_SERVICE = '198.51.100.1';
export const DNS_SERVICE = '198.51.100.10';

/** A node's address and its pods' addresses. All share one segment, so nothing needs routing. */
export function addresses(node: string): { own: string; firstPod: string; lastPod: string } {
  const index = NODE_NAMES.indexOf(node);
  return {
    own: `192.0.2.${11 + index}`,
    firstPod: `192.0.2.${30 + 110 * index}`,
    lastPod: `192.0.2.${139 + 110 * index}`,
  };
}

export const kubeconfigOf = (node: string): string => join(LAB, `${node}.kubeconfig`);

/** The tree of simulated sys, proc, dev and run files. Changes to it show on the node at once. */
export const hardwareRoot = (node: string): string => join(LAB, node, 'hardware');

/** Where the lab sees a path of a node's. */
export const nodePath = (node: string, path: string): string => join(LAB, node, 'root', path);
