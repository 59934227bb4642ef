import { closeSync, constants, openSync, readSync } from 'node:fs';
import type { Host } from './host.ts';

export interface KernelMessage {
  secondsSinceBoot: number;
  text: string;
}

// The kernel refuses a read that is too small for a whole record; this is its limit for one.
const RECORD_BYTES = 8192;
const RECORD = /^\d+,\d+,(?<microseconds>\d+),[^;]*;(?<text>.*)/;

/** Follows /dev/kmsg from the oldest message the kernel still holds. Reading it never blocks. */
export class KernelLog {
  readonly #descriptor: number;
  readonly #buffer = Buffer.alloc(RECORD_BYTES);
  #unfinishedLine = '';

  /** Undefined where there is no log or it may not be read, as without CAP_SYSLOG. */
  static open(host: Host): KernelLog | undefined {
    try {
      return new KernelLog(openSync(host.locate('/dev/kmsg'), constants.O_RDONLY | constants.O_NONBLOCK));
    } catch {
      return undefined;
    }
  }

  private constructor(descriptor: number) {
    this.#descriptor = descriptor;
  }

  /** The messages logged since the last call. */
  *news(): Generator<KernelMessage> {
    for (let chunk = this.#read(); chunk !== ''; chunk = this.#read()) {
      const lines = (this.#unfinishedLine + chunk).split('\n');
      this.#unfinishedLine = lines.pop() ?? '';
      for (const line of lines) {
        const { microseconds, text } = RECORD.exec(line)?.groups ?? {};
        if (text !== undefined) yield { secondsSinceBoot: Number(microseconds) / 1e6, text };
      }
    }
  }

  close(): void {
    closeSync(this.#descriptor);
  }

  #read(): string {
    try {
      return this.#buffer.toString('utf8', 0, readSync(this.#descriptor, this.#buffer));
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === 'EAGAIN') return '';
      // The ring buffer overtook us, and the next read starts at its oldest message.
      if (code === 'EPIPE') return this.#read();
      throw error;
    }
  }
}
