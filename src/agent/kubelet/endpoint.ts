import { statSync } from 'node:fs';
import { isDeepStrictEqual, promisify } from 'node:util';
import {
  type handleUnaryCall,
  type sendUnaryData,
  Server,
  ServerCredentials,
  ServerInterceptingCall,
  type ServerInterceptingCallInterface,
  type ServerWritableStream,
  status,
} from '@grpc/grpc-js';
import type { Entry } from './entry.ts';
import { preferDevices } from './preference.ts';
import {
  DEVICE_PLUGIN,
  type DeviceIds,
  type DeviceList,
  type PerContainer,
  type Preference,
} from './protocol.ts';
import { grantDevices, listDevices } from './replies.ts';

const MAX_SOCKET_PATH_BYTES = 107;

export interface EndpointHooks {
  devices(): readonly Entry[];
  onWatchersChange(): void;
  onAllocate(ids: readonly string[], refusal?: string): void;
  onAllocateAnswered(seconds: number, granted: boolean): void;
  /** Only for devices that need it. The container does not start if it rejects. */
  beforeStart(ids: readonly string[]): Promise<void>;
}

/** The gRPC server for one resource, good for one registration. */
export class Endpoint {
  // Channelz has to stay on: without it grpc-js loses track of its connections, and cannot close them.
  readonly #server = new Server({ interceptors: [(method, call) => this.#timeAllocate(method.path, call)] });
  readonly #path: string;
  readonly #hooks: EndpointHooks;
  readonly #watchers = new Set<ServerWritableStream<unknown, DeviceList>>();
  readonly #asksPreStart: boolean;
  #inode: number | undefined;
  #list: DeviceList;
  #listedAt: number | undefined;

  static async open(path: string, hooks: EndpointHooks): Promise<Endpoint> {
    if (Buffer.byteLength(path) > MAX_SOCKET_PATH_BYTES) {
      throw new Error(`${path} is longer than the ${MAX_SOCKET_PATH_BYTES} bytes that Linux allows a socket`);
    }
    const endpoint = new Endpoint(path, hooks);
    const server = endpoint.#server;
    await promisify(server.bindAsync.bind(server))(`unix:${path}`, ServerCredentials.createInsecure());
    endpoint.#inode = inodeOf(path);
    return endpoint;
  }

  private constructor(path: string, hooks: EndpointHooks) {
    this.#path = path;
    this.#hooks = hooks;
    this.#list = listDevices(hooks.devices());
    this.#asksPreStart = this.#needsPreStart;
    this.#server.addService(DEVICE_PLUGIN, {
      GetDevicePluginOptions: unary(() => ({
        preStartRequired: this.#asksPreStart,
        getPreferredAllocationAvailable: true,
      })),
      ListAndWatch: (stream: ServerWritableStream<unknown, DeviceList>) => this.#watch(stream),
      GetPreferredAllocation: unary(({ containers }: PerContainer<Preference>) => ({
        containers: containers.map((preference) => ({ ids: preferDevices(hooks.devices(), preference) })),
      })),
      Allocate: unary((request: PerContainer<DeviceIds>) => this.#allocate(request)),
      PreStartContainer: ({ request }: { request: DeviceIds }, reply: sendUnaryData<object>) =>
        void hooks.beforeStart(request.ids).then(
          () => reply(null, {}),
          (error: Error) => reply(refusal(error)),
        ),
    });
  }

  get ownsSocket(): boolean {
    return this.#inode !== undefined && inodeOf(this.#path) === this.#inode;
  }

  /** The kubelet asks for a plugin's options only when it registers. */
  get hasStaleOptions(): boolean {
    return this.#needsPreStart && !this.#asksPreStart;
  }

  get #needsPreStart(): boolean {
    return this.#hooks.devices().some(({ needsPreStart }) => needsPreStart);
  }

  get watched(): boolean {
    return this.#watchers.size > 0;
  }

  /** When a list was last sent, if ever. */
  get listedAt(): number | undefined {
    return this.#listedAt;
  }

  /** The devices that were healthy in the last list. */
  get offered(): string[] {
    return this.#list.devices.filter(({ health }) => health === 'Healthy').map(({ id }) => id);
  }

  /** Sends the list only if it changed, because each one makes the kubelet rewrite its checkpoint. */
  publish(): void {
    const list = listDevices(this.#hooks.devices());
    if (isDeepStrictEqual(list, this.#list)) return;
    this.#list = list;
    this.resend();
  }

  resend(): void {
    for (const watcher of this.#watchers) this.#send(watcher);
  }

  /** Also removes the socket. */
  close(): void {
    this.#server.forceShutdown();
  }

  #watch(stream: ServerWritableStream<unknown, DeviceList>): void {
    stream.on('cancelled', () => {
      this.#watchers.delete(stream);
      this.#hooks.onWatchersChange();
    });
    this.#watchers.add(stream);
    this.#send(stream);
    this.#hooks.onWatchersChange();
  }

  #send(watcher: ServerWritableStream<unknown, DeviceList>): void {
    watcher.write(this.#list);
    this.#listedAt = performance.now();
  }

  #allocate({ containers }: PerContainer<DeviceIds>): object {
    const ids = containers.flatMap((container) => container.ids);
    try {
      const grants = containers.map((container) => grantDevices(this.#hooks.devices(), container.ids));
      this.#hooks.onAllocate(ids);
      return { containers: grants };
    } catch (error) {
      this.#hooks.onAllocate(ids, (error as Error).message);
      throw error;
    }
  }

  #timeAllocate(method: string, call: ServerInterceptingCallInterface): ServerInterceptingCall {
    if (method !== DEVICE_PLUGIN.Allocate?.path) return new ServerInterceptingCall(call);
    const startedAt = performance.now();
    return new ServerInterceptingCall(call, {
      sendStatus: (outcome, next) => {
        next(outcome);
        this.#hooks.onAllocateAnswered((performance.now() - startedAt) / 1000, outcome.code === status.OK);
      },
    });
  }
}

function unary<Request>(handle: (request: Request) => object): handleUnaryCall<Request, object> {
  return ({ request }, reply) => {
    try {
      reply(null, handle(request));
    } catch (error) {
      reply(refusal(error as Error));
    }
  };
}

function refusal({ message }: Error): { code: status; details: string } {
  return { code: status.FAILED_PRECONDITION, details: message };
}

function inodeOf(path: string): number | undefined {
  return statSync(path, { throwIfNoEntry: false })?.ino;
}
