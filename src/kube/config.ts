import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';

import { KubeConfig, type User } from '@kubernetes/client-node';
import { parse, YAMLError } from 'yaml';

import { messageOf } from './errors.ts';
import type { ExecConfig } from './exec-plugin.ts';

/** A user with the fields that client-node drops when it reads a file. */
export interface KubeUser extends User {
  tokenFile?: string;
  impersonateGroups?: string[];
  impersonateUid?: string;
  impersonateExtra?: Record<string, string[]>;
}

interface UserFields {
  tokenFile?: string;
  'as-groups'?: string[];
  'as-uid'?: string;
  'as-user-extra'?: Record<string, string[]>;
}

/**
 * The first there is of: the given file, the files in $KUBECONFIG, the pod's service account and
 * ~/.kube/config. A source that is named but unusable is an error, since the next may be another cluster.
 */
export function loadKubeConfig(path?: string): KubeConfig | undefined {
  if (path !== undefined) return loadFiles([path]);

  const listed = (process.env.KUBECONFIG ?? '').split(delimiter).filter(Boolean);
  if (listed.length > 0) {
    // kubectl passes over listed files that do not exist.
    const present = listed.filter((file) => existsSync(file));
    return loadFiles(present.length > 0 ? present : listed);
  }

  if (process.env.KUBERNETES_SERVICE_HOST && process.env.KUBERNETES_SERVICE_PORT) {
    const config = new KubeConfig();
    config.loadFromCluster();
    return config;
  }

  const personal = join(homedir(), '.kube', 'config');
  return existsSync(personal) ? loadFiles([personal]) : undefined;
}

/** As in kubectl, the first file to define a name or the current context wins. Look-ups take the first match. */
function loadFiles(files: string[]): KubeConfig {
  const parts = files.map(loadFile);
  const config = new KubeConfig();
  config.loadFromOptions({
    clusters: parts.flatMap((part) => part.clusters),
    users: parts.flatMap((part) => part.users),
    contexts: parts.flatMap((part) => part.contexts),
    currentContext: parts.find((part) => part.currentContext)?.currentContext ?? '',
  });
  const fault = contextFault(config);
  if (fault) throw new Error(`kubeconfig ${files.join(delimiter)}: ${fault}`);
  return config;
}

function contextFault(config: KubeConfig): string | undefined {
  if (!config.currentContext) return 'current-context is not set';
  const context = config.getContextObject(config.currentContext);
  if (!context) return `there is no context named ${config.currentContext}`;
  if (!config.getCurrentCluster()) return `there is no cluster named ${context.cluster}`;
  if (context.user && !config.getCurrentUser()) return `there is no user named ${context.user}`;
  return undefined;
}

function loadFile(file: string): KubeConfig {
  try {
    const document: unknown = parse(readFileSync(file, 'utf8'), { logLevel: 'error', merge: true }) ?? {};
    if (typeof document !== 'object' || Array.isArray(document)) throw new Error('it is not a YAML mapping');

    const directory = dirname(resolve(file));
    const config = new KubeConfig();
    config.loadFromString(JSON.stringify(document));
    config.makePathsAbsolute(directory);
    const entries = (document as { users?: { user?: UserFields }[] }).users;
    config.users = config.users.map((user, i) => completeUser(user, entries?.[i]?.user ?? {}, directory));
    return config;
  } catch (error) {
    // The parser's own message quotes the lines around the fault, which may hold a token.
    const fault =
      error instanceof YAMLError ? `invalid YAML at line ${error.linePos?.[0].line}` : messageOf(error);
    throw new Error(`kubeconfig ${file}: ${fault}`);
  }
}

function completeUser(user: User, fields: UserFields, directory: string): KubeUser {
  const exec = user.exec as ExecConfig | undefined;
  return {
    ...user,
    // A command with a slash is relative to the file; one without is looked up in PATH.
    exec: exec?.command?.includes('/') ? { ...exec, command: resolve(directory, exec.command) } : exec,
    tokenFile: fields.tokenFile ? resolve(directory, fields.tokenFile) : undefined,
    impersonateGroups: fields['as-groups'],
    impersonateUid: fields['as-uid'],
    impersonateExtra: fields['as-user-extra'],
  };
}
