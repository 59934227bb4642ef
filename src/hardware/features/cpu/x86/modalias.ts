import type { Host } from '../../../host.ts';
import { CPUS } from '../topology.ts';

/** The words that came after Linux 4.18, with the major and minor release that brought each. */
const ADDED_IN: Readonly<Record<number, readonly [number, number]>> = { 12: [5, 3], 19: [5, 12], 20: [6, 3] };
const CQM_WORD = 11;

/** The value of a word of feature bits. Undefined if the kernel does not keep that word. */
export type FeatureWords = (word: number) => number | undefined;

/** The kernel copies whole CPUID registers, so these have even the bits that it has no name for. */
export async function readFeatureWords(host: Host): Promise<FeatureWords | undefined> {
  const numbers = (await host.text(`${CPUS}/modalias`))?.split('feature:')[1]?.match(/[\dA-F]+/g);
  if (!numbers) return undefined;
  const values = new Map<number, number>();
  for (const number of numbers.map((digits) => parseInt(digits, 16))) {
    values.set(number >> 5, (values.get(number >> 5) ?? 0) | (1 << (number & 31)));
  }
  // Word 12 used to be about cache monitoring. Word 11 then had bit 1 without bit 0.
  if (((values.get(CQM_WORD) ?? 0) & 0b11) === 0b10) values.delete(12);

  const release = await host.optionalText('/proc/sys/kernel/osrelease');
  const [major = 0, minor = 0] = release?.match(/\d+/g)?.map(Number) ?? [];
  return (word) => {
    const [firstMajor, firstMinor] = ADDED_IN[word] ?? [0, 0];
    const isKept = major > firstMajor || (major === firstMajor && minor >= firstMinor);
    return values.get(word) ?? (isKept ? 0 : undefined);
  };
}
