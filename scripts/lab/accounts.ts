// Credentials of Berth's service accounts, issued by the lab's API server.
import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DEFAULT_NAMESPACE } from '../../src/api/berth/names.ts';
import { kubectl } from './kubectl.ts';
import { KUBECONFIG, LAB } from './layout.ts';

async function tokenOf(account: string, ...options: string[]): Promise<string> {
  const lasting = [`--namespace=${DEFAULT_NAMESPACE}`, '--duration=720h'];
  return (await kubectl('create', 'token', account, ...lasting, ...options)).trim();
}

export const coordinatorToken = (): Promise<string> => tokenOf('berth-coordinator');

/** A token that names a Node, as that of an agent's pod does. The Node must exist. Without one, it names none. */
export function agentToken(node?: string): Promise<string> {
  const binding = node === undefined ? [] : ['--bound-object-kind=Node', `--bound-object-name=${node}`];
  return tokenOf('berth-agent', ...binding);
}

/** Writes a kubeconfig for the lab that logs in with a token, and returns its path. */
export function kubeconfigWith(token: string): string {
  const config = JSON.parse(readFileSync(KUBECONFIG, 'utf8')) as { users: { name: string }[] };
  const path = join(LAB, `${randomUUID()}.kubeconfig`);
  writeFileSync(
    path,
    JSON.stringify({ ...config, users: config.users.map(({ name }) => ({ name, user: { token } })) }),
  );
  return path;
}
