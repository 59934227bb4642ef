// For devices that a container can use only at consecutive positions: AWS Neuron's.
import type { Device } from '../../hardware/devices/device.ts';

/** Why these devices cannot work together, if they cannot. One device, or all of them, always can. */
export function whyNoRun(chosen: readonly Device[], total: number): string | undefined {
  const row = chosen[0]?.row;
  const size = chosen.length;
  if (!row || size === 1 || size === total) return undefined;
  if (row.blocks && !row.blocks.includes(size))
    return `a container can have ${row.blocks.join(', ')} or all of these devices, not ${size}`;

  const positions = chosen.map(positionOf);
  const first = Math.min(...positions);
  if (Math.max(...positions) - first + 1 === size && (!row.blocks || first % size === 0)) return undefined;
  const start = row.blocks ? `, starting at a multiple of ${size}` : '';
  return `devices ${chosen.map(({ id }) => id).join(', ')} cannot work together: they must be consecutive${start}`;
}

/** Every usable set of this size among the free devices. */
export function findRuns(free: readonly Device[], size: number, total: number): Device[][] {
  const inOrder = free.filter(({ row }) => row).sort((a, b) => positionOf(a) - positionOf(b));
  return inOrder
    .map((_, start) => inOrder.slice(start, start + size))
    .filter((run) => run.length === size && !whyNoRun(run, total));
}

/** How many free devices each block around a run has, or else its unbroken stretch. Less is a tighter fit. */
export function roomAround(run: readonly Device[], free: readonly Device[]): number[] {
  const { position = 0, blocks } = run[0]?.row ?? {};
  const positions = free.map(positionOf);
  if (blocks) {
    return blocks.map(
      (size) => positions.filter((other) => Math.floor(other / size) === Math.floor(position / size)).length,
    );
  }
  let [first, last] = [position, position];
  while (positions.includes(first - 1)) first--;
  while (positions.includes(last + 1)) last++;
  return [last - first + 1];
}

function positionOf({ row }: Device): number {
  return row?.position ?? 0;
}
