import { byText } from '../../rules/text.ts';
import { deviceOf, type Entry } from './entry.ts';

/** Adds entries to those that are required, one at a time, by the resource's way of spreading. */
export function spreadOver(free: readonly Entry[], required: readonly Entry[], size: number): string[] {
  const chosen = required.map(({ id }) => id);
  const spread = free[0]?.sharing?.spread ?? 'distinct';
  if (spread === 'packed') return [...chosen, ...free.map(({ id }) => id).sort(byText)].slice(0, size);

  const cards = new Map<string, { free: number }>();
  const devices = new Map<string, { ids: string[]; taken: number; card: { free: number } }>();
  for (const entry of free) {
    const cardName = entry.place?.split('/')[0] ?? entry.address ?? deviceOf(entry);
    const card = cards.get(cardName) ?? { free: 0 };
    const taken = required.filter((other) => deviceOf(other) === deviceOf(entry)).length;
    const device = devices.get(deviceOf(entry)) ?? { ids: [], taken, card };
    cards.set(cardName, card);
    devices.set(deviceOf(entry), device);
    device.ids.push(entry.id);
    card.free++;
  }

  while (chosen.length < size) {
    const [best] = [...devices.values()]
      .filter(({ ids }) => ids.length > 0)
      .sort(
        (a, b) =>
          (spread === 'distinct' ? a.taken - b.taken : 0) ||
          b.ids.length - a.ids.length ||
          b.card.free - a.card.free,
      );
    if (!best) break;
    // The lowest, which a later cut in the number of replicas is least likely to take away.
    chosen.push(...best.ids.splice(0, 1));
    best.taken++;
    best.card.free--;
  }
  return chosen;
}
