import type { Features } from '../../rules/features.ts';
import {
  type FeatureFile,
  MAX_FEATURE_FILE_BYTES,
  parseFeatureFile,
} from '../../rules/worker/feature-file.ts';
import type { Labels } from '../findings.ts';
import type { Scan } from './scan.ts';
import { definedOnly, type FeatureSource } from './source.ts';
import { DropIns, NFD_DIRECTORY } from './user-files.ts';

export const FEATURES_DIRECTORY = `${NFD_DIRECTORY}/features.d`;
const KINDS = ['label', 'feature'] as const;
const MAX_FAULTS_PER_FILE = 5;

/** What other programs say about the node, in the files of features.d. */
export class LocalSource implements FeatureSource {
  readonly name = 'local';
  readonly labelPrefixes = { 'local.label': '' };
  /** The time of day at which the next entry expires, or Infinity. */
  changesAt = Infinity;
  readonly #files = new DropIns<FeatureFile>(FEATURES_DIRECTORY, MAX_FEATURE_FILE_BYTES, 0);

  async discover(scan: Scan): Promise<void> {
    this.changesAt = Infinity;
    const files = await this.#files.read(scan.host, (text) => parseFeatureFile(text, Date.now()));
    for (const { path, content, failure, mayHoldAnything } of files) {
      if (failure) {
        if (mayHoldAnything) for (const kind of KINDS) scan.failInPart(`local.${kind}`, failure);
        else scan.note(failure);
      } else if (content) {
        for (const fault of content.faults.slice(0, MAX_FAULTS_PER_FILE)) scan.note(`${path}, ${fault}`);
        this.changesAt = Math.min(this.changesAt, content.changesAt);
      }
    }

    for (const kind of KINDS) {
      // A later file wins, even with a value that is no longer known.
      const values = new Map<string, string | undefined>();
      for (const { content, failure } of files) {
        for (const [name, value] of content?.[kind] ?? []) values.set(name, failure ? undefined : value);
      }
      await scan.attributes(`local.${kind}`, () => definedOnly(Object.fromEntries(values)));
      scan.cannotTell(
        `local.${kind}`,
        'attributes',
        [...values.keys()].filter((name) => values.get(name) === undefined),
      );
    }
  }

  labels({ attributes }: Features): Labels {
    return attributes['local.label'] ?? {};
  }
}
