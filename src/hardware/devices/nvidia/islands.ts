import type { NvmlGpu } from './nvml-report.ts';

/** Names, for each GPU with an NVLink, the set of GPUs it reaches through links and switches. */
export function findIslands(gpus: readonly NvmlGpu[]): ReadonlyMap<string, string> {
  const islands = new Map<string, Set<string>>();
  for (const { address, nvlinks = [] } of gpus) {
    if (nvlinks.length === 0) continue;
    const merged = new Set([address, ...nvlinks].flatMap((end) => [...(islands.get(end) ?? [end])]));
    for (const end of merged) islands.set(end, merged);
  }
  const names = new Map<string, string>();
  for (const [end, island] of islands) {
    names.set(end, `nvlink-${gpus.find(({ address }) => island.has(address))?.address}`);
  }
  return names;
}
