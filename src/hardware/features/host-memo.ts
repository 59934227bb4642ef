import type { Host } from '../host.ts';

/** Keeps, for each host, an answer that is costly to read and cannot change while its key stays the same. */
export class HostMemo<T> {
  readonly #answers = new WeakMap<Host, { key: string; value: T }>();

  /** Neither a failure nor `undefined` is kept: the next call reads again. */
  async get(host: Host, key: string, read: () => Promise<T>): Promise<T> {
    const known = this.#answers.get(host);
    if (known?.key === key) return known.value;

    const value = await read();
    if (value !== undefined) this.#answers.set(host, { key, value });
    return value;
  }
}
