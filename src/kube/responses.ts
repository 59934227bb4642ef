import type { Response } from './connection.ts';
import { ApiError, LinkError, type Status } from './errors.ts';
import { parseObject } from './json.ts';
import type { KubeObject, WatchEvent } from './types.ts';

export async function readObject(response: Response): Promise<object> {
  const object = parseObject(await readText(response));
  if (!object) throw new Error('the API server answered with something other than a JSON object');
  return object;
}

/** A body that is not a Status is left out: a proxy's error page may echo the request's headers. */
export async function readRefusal(response: Response): Promise<ApiError> {
  const body: Status | undefined = parseObject(await readText(response));
  const seconds = response.headers['retry-after'] ?? '';
  const retryAfterMs = /^\d+$/.test(seconds) ? Number(seconds) * 1000 : undefined;
  return new ApiError(response.status, body?.kind === 'Status' ? body : undefined, retryAfterMs);
}

/** A watch sends one JSON event a line. Its ERROR event is thrown. */
export async function* readEvents<T extends KubeObject>(response: Response): AsyncGenerator<WatchEvent<T>> {
  let unfinished = '';
  for await (const chunk of response.body) {
    const lines = chunk.split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? '';
    for (const line of lines) if (line) yield parseEvent<T>(line);
  }
  if (unfinished) throw new LinkError('lost', 'the watch ended in the middle of an event');
}

function parseEvent<T extends KubeObject>(line: string): WatchEvent<T> {
  const event = parseObject(line) as WatchEvent<T> | { type: 'ERROR'; object?: Status } | undefined;
  if (event?.type === 'ERROR') {
    const seconds = event.object?.details?.retryAfterSeconds;
    throw new ApiError(event.object?.code ?? 500, event.object, seconds && seconds * 1000);
  }
  const known = event && ['ADDED', 'MODIFIED', 'DELETED', 'BOOKMARK'].includes(event.type);
  if (known && event.object?.metadata?.resourceVersion) return event;
  throw new Error('the watch sent something other than an event');
}

/** The texts in `Warning: 299 - "text"` headers, which Node has joined with commas. */
export function warningsIn({ headers }: Response): string[] {
  const matches = (headers.warning ?? '').matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g);
  // Node reads header bytes as Latin-1, and the API server writes UTF-8.
  return Array.from(matches, ([, text = '']) =>
    Buffer.from(text.replace(/\\(.)/g, '$1'), 'latin1').toString(),
  );
}

async function readText(response: Response): Promise<string> {
  let text = '';
  for await (const chunk of response.body) text += chunk;
  return text;
}
