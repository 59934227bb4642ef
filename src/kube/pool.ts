import type { OutgoingHttpHeaders } from 'node:http2';
import type { SecureContext } from 'node:tls';

import { Connection, type Liveness, type Response } from './connection.ts';
import { Deadline, unlessAborted } from './deadline.ts';
import type { Endpoint } from './endpoint.ts';
import { LinkError, messageOf } from './errors.ts';

const CONNECT_TIMEOUT_MS = 10_000;

/**
 * The connections to one server. One is enough until the server's limit on streams is reached. Then another
 * is opened, because the streams may be watches that will not end for minutes.
 */
export class Pool {
  readonly #endpoint: Endpoint;
  readonly #liveness: Liveness;
  readonly #closed: AbortSignal;
  #connections: { connection: Connection; tls: SecureContext }[] = [];
  #opening: Promise<void> | undefined;

  constructor(endpoint: Endpoint, liveness: Liveness, closed: AbortSignal) {
    this.#endpoint = endpoint;
    this.#liveness = liveness;
    this.#closed = closed;
    closed.addEventListener('abort', () => {
      for (const { connection } of this.#connections) connection.destroy(new Error('it was closed'));
    });
  }

  /** `beforeSending` may throw. Nothing is awaited between it and the request. */
  async request(
    tls: SecureContext,
    headers: OutgoingHttpHeaders,
    body: string | undefined,
    signal: AbortSignal,
    beforeSending?: () => void,
  ): Promise<Response> {
    for (;;) {
      signal.throwIfAborted();
      const free = this.#connections.find((entry) => entry.tls === tls && entry.connection.hasRoom);
      if (free) {
        beforeSending?.();
        return free.connection.request(headers, body, signal);
      }
      this.#opening ??= this.#open(tls).finally(() => (this.#opening = undefined));
      await unlessAborted(this.#opening, signal);
    }
  }

  async #open(tls: SecureContext): Promise<void> {
    const connection = await this.#connect(tls);
    // Without this, a server that greets and then takes nothing would be redialled in a tight loop.
    if (!connection.hasRoom || this.#closed.aborted) {
      connection.destroy();
      throw new LinkError('refused', 'the API server is not taking calls on a new connection');
    }
    this.#connections = this.#connections.filter((entry) => !entry.connection.ended);
    for (const entry of this.#connections) if (entry.tls !== tls) entry.connection.retire();
    this.#connections.push({ connection, tls });
  }

  async #connect(tls: SecureContext): Promise<Connection> {
    const { origin } = this.#endpoint;
    const deadline = new Deadline('connecting', CONNECT_TIMEOUT_MS, this.#closed);
    try {
      const socket = await this.#endpoint.dial(tls, deadline.signal);
      return await Connection.open(origin, socket, this.#liveness, deadline.signal);
    } catch (error) {
      const cause = messageOf(deadline.signal.aborted ? deadline.signal.reason : error);
      throw new LinkError('unreachable', `cannot reach the API server at ${origin}: ${cause}`);
    } finally {
      deadline.release();
    }
  }
}
