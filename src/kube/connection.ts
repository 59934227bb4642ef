import { connect, constants, type ClientHttp2Session, type ClientHttp2Stream } from 'node:http2';
import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http2';
import type { TLSSocket } from 'node:tls';

import { unlessAborted } from './deadline.ts';
import { LinkError, messageOf } from './errors.ts';

export interface Liveness {
  pingIntervalMs: number;
  pingTimeoutMs: number;
}

export interface Response {
  status: number;
  headers: IncomingHttpHeaders;
  /** Whole characters, however the bytes were split. The stream stays open until this is read or aborted. */
  body: AsyncIterable<string>;
}

// HTTP/2 starts with windows of 64 KiB, which would hold a large list to that much per round trip.
const STREAM_WINDOW_BYTES = 1 << 20;
const CONNECTION_WINDOW_BYTES = 1 << 24;
// A ceiling, not an allocation. At Node's 10 MB, a burst of large writes has its answers reset.
const MAX_SESSION_MEGABYTES = 1024;

/** One HTTP/2 connection, which ends itself when it is idle or its link has stalled. */
export class Connection {
  readonly #socket: TLSSocket;
  readonly #session: ClientHttp2Session;
  readonly #liveness: Liveness;
  readonly #greeted: Promise<void>;
  #streams = 0;
  #retired = false;
  #lastAcceptedStream = Infinity;
  #failure: Error | undefined;
  #timer: NodeJS.Timeout | undefined;

  /** Resolves once the server has sent its settings, which say how many streams it allows. */
  static async open(
    origin: string,
    socket: TLSSocket,
    liveness: Liveness,
    signal: AbortSignal,
  ): Promise<Connection> {
    const connection = new Connection(origin, socket, liveness);
    try {
      await unlessAborted(connection.#greeted, signal);
      connection.#session.setLocalWindowSize(CONNECTION_WINDOW_BYTES);
    } catch (error) {
      connection.destroy();
      throw error;
    }
    connection.#scheduleProbe();
    return connection;
  }

  private constructor(origin: string, socket: TLSSocket, liveness: Liveness) {
    this.#socket = socket;
    this.#liveness = liveness;
    this.#session = connect(origin, {
      createConnection: () => socket,
      settings: { enablePush: false, initialWindowSize: STREAM_WINDOW_BYTES },
      maxSessionMemory: MAX_SESSION_MEGABYTES,
    });
    this.#session.on('goaway', (_code: number, lastStream: number) => {
      this.#lastAcceptedStream = lastStream;
      this.retire();
    });
    this.#greeted = new Promise((resolve, reject) => {
      const end = (error?: Error): void => {
        this.destroy(error);
        reject(error ?? new Error('it closed the connection'));
      };
      this.#session.once('remoteSettings', () => resolve());
      this.#session.on('error', end).on('close', end);
    });
  }

  get ended(): boolean {
    return this.#session.destroyed;
  }

  get hasRoom(): boolean {
    if (this.#retired || this.ended || this.#session.closed) return false;
    return this.#streams < (this.#session.remoteSettings.maxConcurrentStreams ?? Infinity);
  }

  /** Takes no more calls, and ends when those in flight have. */
  retire(): void {
    this.#retired = true;
    // Not at once: Node is still using the session when it reports a GOAWAY.
    if (this.#streams === 0) setImmediate(() => this.destroy());
  }

  destroy(failure?: Error): void {
    this.#failure ??= failure;
    clearTimeout(this.#timer);
    this.#session.destroy();
    // The session would wait for the peer to close its side, which on a stalled link is never.
    this.#socket.destroy();
  }

  request(headers: OutgoingHttpHeaders, body: string | undefined, signal: AbortSignal): Promise<Response> {
    const stream = this.#session.request(headers, { endStream: body === undefined, signal });
    if (body !== undefined) stream.end(body);

    if (this.#streams++ === 0) this.#session.ref();
    stream.on('close', () => {
      if (--this.#streams > 0) return;
      if (this.#retired) this.retire();
      // An idle connection does not keep the process alive.
      else this.#session.unref();
    });

    return new Promise((resolve, reject) => {
      let answered = false;
      const fail = (error?: Error): void => {
        if (!answered) reject(this.#explain(stream, error));
      };
      stream.on('error', fail).on('close', fail);
      stream.on('response', (head) => {
        answered = true;
        resolve({ status: head[':status'] ?? 0, headers: head, body: this.#read(stream) });
      });
    });
  }

  async *#read(stream: ClientHttp2Stream): AsyncGenerator<string> {
    try {
      yield* stream.setEncoding('utf8') as AsyncIterable<string>;
    } catch (error) {
      throw this.#explain(stream, error);
    }
    // Node reports a stream that was cut off with its connection as an ordinary end.
    if (stream.rstCode || (this.#failure && this.ended)) throw this.#explain(stream);
  }

  #explain(stream: ClientHttp2Stream, error?: unknown): LinkError {
    if (stream.rstCode === constants.NGHTTP2_REFUSED_STREAM || (stream.id ?? 0) > this.#lastAcceptedStream) {
      return new LinkError('refused', 'the API server is not taking calls on this connection');
    }
    const cause = messageOf(this.#failure ?? error ?? 'it was closed');
    return new LinkError('lost', `lost the connection to the API server: ${cause}`);
  }

  #scheduleProbe(): void {
    clearTimeout(this.#timer);
    if (!this.ended) this.#timer = setTimeout(() => this.#probe(), this.#liveness.pingIntervalMs).unref();
  }

  #probe(): void {
    if (this.#streams === 0 || this.ended) return this.destroy();

    // After a GOAWAY Node cancels every PING, so such a connection lasts only while data arrives on it.
    this.#session.ping((error) => {
      if (!error) this.#scheduleProbe();
    });
    // Any byte is a sign of life, since the answer may be queued behind a large response.
    const heard = this.#socket.bytesRead;
    const judge = (): void => {
      if (this.#socket.bytesRead > heard) this.#scheduleProbe();
      else this.destroy(new Error('it did not answer a PING'));
    };
    // If this process was the one that stalled, the answer is waiting unread. It is read before immediates run.
    this.#timer = setTimeout(() => setImmediate(judge), this.#liveness.pingTimeoutMs).unref();
  }
}
