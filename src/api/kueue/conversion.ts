import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { withoutUndefined } from './input.ts';
import { roomBeside } from './labels.ts';
import { KUEUE_GROUP } from './names.ts';
import { DIFFERENCES, type Fields, type Side } from './version-differences.ts';

type Version = 'v1beta1' | 'v1beta2';

interface Convertible {
  apiVersion?: string;
  kind?: string;
  metadata?: { annotations?: Record<string, string> };
}

const keptFields = z.record(z.string(), z.record(z.string(), z.unknown()));

/** On an object of the other version, it holds the fields of this one that could not be said there. */
const keptIn = (version: Version): string => `berth.dev/${version}-fields`;

/**
 * Converts an object of any of Kueue's kinds, and leaves its argument alone. Converting back restores it.
 * A kept value returns only while it still means what the object says, so an edit in between wins.
 */
export function convert<T extends Convertible>(object: T, toApiVersion: string): T {
  const [from, to] = [versionOf(object.apiVersion), versionOf(toApiVersion)];
  if (from === to) return object;
  const result = { ...structuredClone(object), apiVersion: toApiVersion };
  const earlier = readKept(object.metadata?.annotations?.[keptIn(to)]);
  const unsaid: Record<string, Fields> = {};

  for (const difference of DIFFERENCES.get(object.kind ?? '') ?? []) {
    const [source, target] = [difference[from], difference[to]];
    for (const [place, holder] of holdersAt(result, difference.path)) {
      const given = take(holder, source);
      const says = (fields: Fields): boolean =>
        isDeepStrictEqual(withoutUndefined(target.translate(fields)), given);
      // Anyone who may edit the object can write the annotation, so it is checked like any input.
      const kept = target.schema.safeParse(earlier[idOf(place, target)]).data;
      const fields = kept && says(kept) ? kept : withoutUndefined(source.translate(given));
      Object.assign(holder, fields);
      if (!says(fields)) unsaid[idOf(place, source)] = given;
    }
  }
  keep(result, keptIn(from), unsaid);
  return result;
}

function versionOf(apiVersion: string | undefined): Version {
  const version = (['v1beta1', 'v1beta2'] as const).find((each) => apiVersion === `${KUEUE_GROUP}/${each}`);
  if (!version) throw new Error(`${apiVersion} is not a version of ${KUEUE_GROUP} that Berth serves`);
  return version;
}

function readKept(text = '{}'): Record<string, Fields> {
  try {
    return keptFields.parse(JSON.parse(text));
  } catch {
    return {};
  }
}

function* holdersAt(value: unknown, path: readonly string[], place = ''): Generator<[string, Fields]> {
  if (typeof value !== 'object' || value === null) return;
  const [step, ...rest] = path;
  if (step === undefined) yield [place, value as Fields];
  else if (step !== '*') yield* holdersAt((value as Fields)[step], rest, `${place}.${step}`);
  else if (Array.isArray(value)) {
    for (const item of value as { name?: string }[]) yield* holdersAt(item, rest, `${place}[${item.name}]`);
  }
}

function idOf(place: string, { schema }: Side): string {
  return `${place}.${Object.keys(schema.shape).join('+')}`;
}

function take(holder: Fields, { schema }: Side): Fields {
  const names = Object.keys(schema.shape);
  const taken = withoutUndefined(Object.fromEntries(names.map((name) => [name, holder[name]])));
  for (const name of names) delete holder[name];
  return taken;
}

function keep(object: Convertible, key: string, unsaid: Record<string, Fields>): void {
  const { metadata = {} } = object;
  const annotations = { ...metadata.annotations };
  delete annotations[keptIn('v1beta1')];
  delete annotations[keptIn('v1beta2')];

  // An object that is converted to more could not be read at all. What can be that long is a status, which comes last.
  const room = roomBeside({ ...annotations, [key]: '' });
  const entries = Object.entries(unsaid);
  const text = (): string => JSON.stringify(Object.fromEntries(entries));
  while (entries.length > 0 && Buffer.byteLength(text()) > room) entries.pop();
  if (entries.length > 0) annotations[key] = text();

  if (Object.keys(annotations).length > 0) object.metadata = { ...metadata, annotations };
  else delete metadata.annotations;
}
