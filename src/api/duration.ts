const UNIT_MS: Readonly<Record<string, number>> = { ns: 1e-6, us: 1e-3, ms: 1, s: 1e3, m: 60e3, h: 3600e3 };
const PART = /(\d+(?:\.\d*)?|\.\d+)(ns|us|ms|s|m|h)/gy;

// Go counts nanoseconds in 63 bits.
const MAX_MS = 2 ** 63 / 1e6;

/** In milliseconds. Undefined unless the text is one of Go's durations, such as `90s` or `1h30m`. */
export function parseDuration(text: string): number | undefined {
  const unsigned = text.replace(/^[-+]/, '').replace(/[\u00b5\u03bc]s/g, 'us');
  if (unsigned === '0') return 0;
  const parts = [...unsigned.matchAll(PART)];
  if (parts.length === 0 || parts.map(([part]) => part).join('') !== unsigned) return undefined;
  const ms = parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNIT_MS[unit] ?? 0), 0);
  if (ms > MAX_MS) return undefined;
  return text.startsWith('-') ? -ms : ms;
}
