import { quote } from '../text.ts';

export const MAX_FEATURE_FILE_BYTES = 65_536;

const DIRECTIVE = '# +';
const RFC_3339 = /^(\d{4}-\d\d-\d\d)T([01]\d|2[0-3]):\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)$/;

export interface FeatureFile {
  label: ReadonlyMap<string, string>;
  feature: ReadonlyMap<string, string>;
  /** When the next of its entries expires, or Infinity. */
  changesAt: number;
  /** The directives that were passed over. */
  faults: readonly string[];
}

/** What a file of features.d says at the time `now`. */
export function parseFeatureFile(text: string, now: number): FeatureFile {
  const found = { label: new Map<string, string>(), feature: new Map<string, string>() };
  const faults: string[] = [];
  const withheld = new Set<string>();
  let expiresAt = Infinity;
  let changesAt = Infinity;

  for (const [index, written] of text.split(/\r\n?|\n/).entries()) {
    const line = written.trim();
    if (line.startsWith(DIRECTIVE)) {
      const [directive, value = ''] = split(line.slice(DIRECTIVE.length));
      if (directive === 'no-label' || directive === 'no-feature') {
        withheld.add(directive);
      } else if (directive !== 'expiry-time') {
        faults.push(`line ${index + 1}: ${quote(directive)} is not expiry-time, no-label or no-feature`);
      } else {
        const time = parseTime(value);
        if (time === undefined)
          faults.push(`line ${index + 1}: ${quote(value)} is not a time such as 2030-01-31T12:00:00Z`);
        else expiresAt = time;
      }
    }
    if (line === '' || line.startsWith('#') || expiresAt <= now) continue;

    const [name, value = 'true'] = split(line);
    for (const kind of ['label', 'feature'] as const) {
      if (withheld.has(`no-${kind}`)) found[kind].delete(name);
      else found[kind].set(name, value);
    }
    withheld.clear();
    changesAt = Math.min(changesAt, expiresAt);
  }
  return { ...found, changesAt, faults };
}

function split(line: string): [string, string?] {
  const equals = line.indexOf('=');
  return equals < 0 ? [line] : [line.slice(0, equals).trim(), line.slice(equals + 1).trim()];
}

function parseTime(text: string): number | undefined {
  const day = RFC_3339.exec(text)?.[1];
  const time = Date.parse(text);
  if (day === undefined || Number.isNaN(time)) return undefined;
  // Date takes 30 February for a day in March.
  return new Date(day).toISOString().startsWith(day) ? time : undefined;
}
