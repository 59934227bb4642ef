import { SETTINGS, TRIAL } from '../api/berth/names.ts';
import { specDigest } from '../api/digest.ts';
import { NODE_INVENTORIES, type NodeInventory } from '../api/kinds.ts';
import type { KubeClient } from '../kube/client.ts';
import { isReady, nameOf } from '../kube/objects.ts';
import { CONFIG_MAPS, NODES } from '../kube/resources.ts';
import type { Module } from '../modules/module.ts';
import type { Install } from '../modules/settings.ts';
import { readIndex, type Say, waitFor } from './cluster.ts';

const NAMES_SHOWN = 3;

/** Has every agent work out what it would do to its Node if the module were active. Returns how many changes that is. */
export async function tryOut(
  client: KubeClient,
  module: Module,
  { namespace }: Install,
  timeoutMs: number,
  say: Say,
): Promise<number> {
  const setTrial = (value: string | null): Promise<unknown> =>
    client.patch(
      CONFIG_MAPS,
      { name: SETTINGS.configMap, namespace },
      { type: 'merge', body: { metadata: { annotations: { [TRIAL]: value } } } },
    );

  const nodes = (await client.list(NODES)).items;
  const ready = new Set(nodes.filter(isReady).map(nameOf));
  let answers: NodeInventory[] = [];
  async function awaited(): Promise<string | undefined> {
    const index = await readIndex(client);
    if (!index?.spec.index?.features) return 'the coordinator';
    const inventories = (await client.list(NODE_INVENTORIES)).items.filter((each) => ready.has(nameOf(each)));
    answers = inventories.filter(({ spec }) => spec.policy === specDigest(index));
    const silent = inventories.filter((each) => !answers.includes(each)).map(nameOf);
    return silent.length > 0 ? `the agents on ${abridged(silent)}` : undefined;
  }

  say('Asking the agents what would change.');
  await setTrial(module.name);
  const silent = await waitFor(awaited, timeoutMs).finally(() => setTrial(null));
  if (silent) throw new Error(`nothing was adopted: no answer from ${silent}. --force adopts without asking`);

  const answered = new Set(answers.map(nameOf));
  const unasked = nodes.map(nameOf).filter((name) => !answered.has(name));
  if (unasked.length > 0) say(`Not asked, being down or without an agent: ${abridged(unasked)}.`);
  return report(answers, say);
}

function report(answers: readonly NodeInventory[], say: Say): number {
  const nodesByChange = new Map<string, string[]>();
  for (const answer of answers) {
    for (const change of answer.spec.wouldChange ?? []) {
      nodesByChange.set(change, [...(nodesByChange.get(change) ?? []), nameOf(answer)]);
    }
  }
  // The text comes from the nodes, and must not be able to steer a terminal.
  for (const [change, nodes] of nodesByChange)
    say(`  ${abridged(nodes)}: ${change.replaceAll(/\p{Cc}/gu, ' ')}`);
  if (nodesByChange.size === 0)
    say(`Nothing would be changed or removed on the ${answers.length} nodes that answered.`);
  return nodesByChange.size;
}

function abridged(names: readonly string[]): string {
  const rest = names.length - NAMES_SHOWN;
  return names.slice(0, NAMES_SHOWN).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}
