import type { Logger } from 'pino';

/** Aborts on SIGTERM or SIGINT. A second signal of the same kind ends the process at once. */
export function stopSignal(log: Logger): AbortSignal {
  const stopping = new AbortController();
  for (const signal of ['SIGTERM', 'SIGINT']) {
    process.once(signal, () => {
      log.info({ signal }, 'stopping');
      stopping.abort();
    });
  }
  return stopping.signal;
}
