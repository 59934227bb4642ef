import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { eventually } from '../../support/eventually.ts';
import { watchMachine } from '../../support/machine.ts';

export const ETC = 'etc/kubernetes/node-feature-discovery';

export function write(host, path, content) {
  mkdirSync(dirname(host.locate(`/${path}`)), { recursive: true });
  writeFileSync(host.locate(`/${path}`), content);
}

/** `announced` waits, without a tick, until `onChange` has shown a summary that passes the check. */
export async function watchHost(host, texts = {}) {
  const summaries = [];
  const onChange = () => summaries.push(monitor.summary);
  const { monitor, until } = await watchMachine(host, { families: [], wait: false, onChange });
  monitor.configure(texts);
  await monitor.tick();
  const announced = (check) => eventually(() => check(summaries.at(-1)), { intervalMs: 2, timeoutMs: 5000 });
  return { monitor, until, summaries, announced };
}
