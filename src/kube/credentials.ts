import { readFileSync } from 'node:fs';
import type { OutgoingHttpHeaders } from 'node:http2';
import { createSecureContext, type SecureContext } from 'node:tls';

import type { Cluster } from '@kubernetes/client-node';

import type { KubeUser } from './config.ts';
import { messageOf } from './errors.ts';
import { ExecPlugin, type ExecConfig, type Issued, type PluginLimits } from './exec-plugin.ts';

/** What one attempt at a call presents to the server. */
export interface Identity {
  /** The same object for as long as the certificates are the same. */
  tls: SecureContext;
  headers: OutgoingHttpHeaders;
  issued: Issued | undefined;
}

/** A value from the kubeconfig, or from a file that it names. */
type Source = () => string | undefined;

/** Follows a kubeconfig user's credentials as they are rotated. */
export class Credentials {
  readonly #ca: Source;
  readonly #cert: Source;
  readonly #key: Source;
  readonly #token: Source;
  readonly #plugin: ExecPlugin | undefined;
  readonly #impersonation: OutgoingHttpHeaders;
  #tls: { pems: (string | undefined)[]; context: SecureContext } | undefined;

  constructor(cluster: Cluster, user: KubeUser, limits: PluginLimits) {
    const provider = user.authProvider as { name?: string; config?: { tokenFile?: string } } | undefined;
    // client-node describes a pod's service account as a provider of this name.
    if (provider && provider.name !== 'tokenFile') {
      throw new Error(`auth-provider ${provider.name} is not supported: use an exec plugin`);
    }
    if (user.username) throw new Error('username and password are not supported: use a token');

    const tokenFile = user.tokenFile ?? provider?.config?.tokenFile;
    this.#token = tokenFile ? fileSource(tokenFile) : () => user.token;
    this.#ca = pemSource(cluster.caData, cluster.caFile);
    this.#cert = pemSource(user.certData, user.certFile);
    this.#key = pemSource(user.keyData, user.keyFile);
    this.#impersonation = impersonationHeaders(user);

    // As in kubectl, a token or certificate that is given outright takes the place of the plugin.
    const given = tokenFile || user.token || user.certData || user.certFile;
    if (user.exec && !given) this.#plugin = new ExecPlugin(user.exec as ExecConfig, cluster, limits);
  }

  async identity(): Promise<Identity> {
    const ca = this.#ca();
    const issued = await this.#plugin?.credential(ca);
    const token = (issued?.token ?? this.#token())?.trim();
    if (token && /[^ -~]/.test(token)) throw new Error('the bearer token is not one line of ASCII');
    return {
      tls: this.#context(
        ca,
        issued?.clientCertificateData ?? this.#cert(),
        issued?.clientKeyData ?? this.#key(),
      ),
      headers: token ? { ...this.#impersonation, authorization: `Bearer ${token}` } : this.#impersonation,
      issued,
    };
  }

  /** Takes note of a 401, and tells whether there is now something else to present. */
  async renew(rejected: Identity): Promise<boolean> {
    if (rejected.issued) this.#plugin?.discard(rejected.issued);
    const next = await this.identity();
    return next.tls !== rejected.tls || next.headers.authorization !== rejected.headers.authorization;
  }

  #context(...pems: (string | undefined)[]): SecureContext {
    if (this.#tls?.pems.every((pem, i) => pem === pems[i])) return this.#tls.context;
    const [ca, cert, key] = pems;
    try {
      if (Boolean(cert) !== Boolean(key)) throw new Error('one of the two is missing');
      this.#tls = { pems, context: createSecureContext({ ca, cert, key }) };
    } catch (error) {
      // A certificate and its key are not replaced in one step. The old pair serves until they match again.
      if (!this.#tls) throw new Error(`the client certificate and key are unusable: ${messageOf(error)}`);
    }
    return this.#tls.context;
  }
}

function impersonationHeaders(user: KubeUser): OutgoingHttpHeaders {
  const headers: OutgoingHttpHeaders = {};
  if (user.impersonateUser) headers['impersonate-user'] = user.impersonateUser;
  if (user.impersonateUid) headers['impersonate-uid'] = user.impersonateUid;
  if (user.impersonateGroups) headers['impersonate-group'] = user.impersonateGroups;
  for (const [key, values] of Object.entries(user.impersonateExtra ?? {})) {
    headers[`impersonate-extra-${encodeURIComponent(key)}`] = values;
  }
  return headers;
}

function pemSource(base64: string | undefined, file: string | undefined): Source {
  if (!base64 && file) return fileSource(file);
  const pem = base64 ? Buffer.from(base64, 'base64').toString() : undefined;
  return () => pem;
}

/**
 * Reads the file for every call, which takes microseconds. The read is synchronous so that calls do not
 * depend on the thread pool, which a hung driver can fill. A file caught in mid-replacement keeps its last value.
 */
function fileSource(file: string): Source {
  let last: string | undefined;
  return () => {
    try {
      const text = readFileSync(file, 'utf8');
      if (text.trim() === '') throw new Error(`${file} is empty`);
      last = text;
    } catch (error) {
      if (last === undefined) throw new Error(`cannot read credentials: ${messageOf(error)}`);
    }
    return last;
  };
}
