import { spawn } from 'node:child_process';

import type { Cluster } from '@kubernetes/client-node';

import { Deadline } from './deadline.ts';
import { messageOf } from './errors.ts';
import { parseObject } from './json.ts';

/** A kubeconfig user's `exec` field. */
export interface ExecConfig {
  apiVersion?: string;
  command?: string;
  args?: string[] | null;
  env?: { name: string; value: string }[] | null;
  installHint?: string;
  interactiveMode?: string;
  provideClusterInfo?: boolean;
}

/** The status of an ExecCredential. */
export interface Issued {
  token?: string;
  clientCertificateData?: string;
  clientKeyData?: string;
  expirationTimestamp?: string;
}

export interface PluginLimits {
  timeoutMs: number;
  closed: AbortSignal;
}

const MAX_OUTPUT_CHARACTERS = 1 << 20;

/**
 * A credential plugin, and what it last issued. client-node's runner is not used because it cannot be
 * stopped, starts a process for each concurrent call, and keeps a credential that the server has rejected.
 */
export class ExecPlugin {
  readonly #config: ExecConfig;
  readonly #command: string;
  readonly #cluster: Cluster;
  readonly #limits: PluginLimits;
  #issued: Issued | undefined;
  #running: Promise<Issued> | undefined;

  constructor(config: ExecConfig, cluster: Cluster, limits: PluginLimits) {
    if (!config.command || !config.apiVersion) throw new Error('exec needs a command and an apiVersion');
    if (config.interactiveMode === 'Always') {
      throw new Error('exec with interactiveMode: Always is not supported: plugins get no terminal');
    }
    this.#config = config;
    this.#command = config.command;
    this.#cluster = cluster;
    this.#limits = limits;
  }

  async credential(ca: string | undefined): Promise<Issued> {
    if (this.#issued && !hasExpired(this.#issued)) return this.#issued;
    this.#running ??= this.#issue(ca).finally(() => (this.#running = undefined));
    return this.#running;
  }

  /** Forgets a rejected credential, unless another call has already had it replaced. */
  discard(issued: Issued): void {
    if (this.#issued === issued) this.#issued = undefined;
  }

  async #issue(ca: string | undefined): Promise<Issued> {
    const plugin = `credential plugin ${this.#command}`;
    const deadline = new Deadline(plugin, this.#limits.timeoutMs, this.#limits.closed);
    try {
      this.#issued = readCredential(await this.#run(ca, deadline.signal));
      return this.#issued;
    } catch (error) {
      deadline.signal.throwIfAborted();
      const missing = (error as NodeJS.ErrnoException).code === 'ENOENT';
      const fault = missing ? `not found. ${this.#config.installHint ?? ''}`.trim() : messageOf(error);
      throw new Error(`${plugin}: ${fault}`);
    } finally {
      deadline.release();
    }
  }

  #run(ca: string | undefined, signal: AbortSignal): Promise<string> {
    signal.throwIfAborted();
    const child = spawn(this.#command, this.#config.args ?? [], {
      env: this.#environment(ca),
      // Plugins tell the user how to log in on stderr.
      stdio: ['ignore', 'pipe', 'inherit'],
      // Many are wrapper scripts. In a process group of their own, their children can be stopped with them.
      detached: true,
    });
    return new Promise((resolve, reject) => {
      const stop = (reason: unknown): void => {
        reject(reason);
        child.stdout.destroy();
        if (child.pid !== undefined) killGroup(child.pid);
      };
      let output = '';
      child.on('error', reject);
      child.stdout.setEncoding('utf8').on('data', (text: string) => {
        output += text;
        if (output.length > MAX_OUTPUT_CHARACTERS) stop(new Error('printed too much to be a credential'));
      });
      child.on('close', (status, killedBy) => {
        if (status === 0) resolve(output);
        else reject(new Error(`ended with ${killedBy ?? `status ${status}`}`));
      });
      signal.addEventListener('abort', () => stop(signal.reason));
    });
  }

  #environment(ca: string | undefined): NodeJS.ProcessEnv {
    const { apiVersion, env, provideClusterInfo } = this.#config;
    const cluster = {
      server: this.#cluster.server,
      'tls-server-name': this.#cluster.tlsServerName,
      'insecure-skip-tls-verify': this.#cluster.skipTLSVerify,
      'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
      'proxy-url': this.#cluster.proxyUrl,
    };
    const spec = { interactive: false, cluster: provideClusterInfo ? cluster : undefined };
    return {
      ...process.env,
      ...Object.fromEntries((env ?? []).map(({ name, value }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: 'ExecCredential', spec }),
    };
  }
}

function readCredential(output: string): Issued {
  const { status } = (parseObject(output) ?? {}) as { status?: Issued };
  const hasToken = isText(status?.token);
  const hasCertificate = isText(status?.clientCertificateData) && isText(status?.clientKeyData);
  if (!status || !(hasToken || hasCertificate)) {
    throw new Error('did not print an ExecCredential with a token, or a certificate and its key');
  }
  if (status.expirationTimestamp && Number.isNaN(Date.parse(status.expirationTimestamp))) {
    throw new Error('printed an expirationTimestamp that is not a time');
  }
  return status;
}

function isText(value: unknown): boolean {
  return typeof value === 'string' && value !== '';
}

function hasExpired({ expirationTimestamp }: Issued): boolean {
  return expirationTimestamp ? Date.parse(expirationTimestamp) <= Date.now() : false;
}

function killGroup(leader: number): void {
  try {
    process.kill(-leader, 'SIGKILL');
  } catch {
    // It ended just now.
  }
}
