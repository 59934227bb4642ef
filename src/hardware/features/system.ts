import type { Attributes } from '../../rules/features.ts';
import type { Host } from '../host.ts';
import { definedOnly, type FeatureSource, labelsFrom } from './source.ts';

const LABELLED_FIELDS = ['ID', 'VERSION_ID', 'VERSION_ID.major', 'VERSION_ID.minor'];

/** Serial numbers and the UUID are left out: features are not secret. */
// prettier-ignore
const DMI_FIELDS = [
  'bios_date', 'bios_vendor', 'bios_version',
  'board_asset_tag', 'board_name', 'board_vendor', 'board_version',
  'chassis_asset_tag', 'chassis_type', 'chassis_vendor', 'chassis_version',
  'product_family', 'product_name', 'product_sku', 'product_version', 'sys_vendor',
];

/** A shell assignment: the value is in double quotes, in single quotes or bare, and a comment may follow. */
const ASSIGNMENT = /^(\w+)=(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|(.*?))(?:\s+#.*)?$/;

export const system: FeatureSource = {
  name: 'system',

  async discover(host) {
    const osRelease = (await host.text('/etc/os-release')) ?? (await host.text('/usr/lib/os-release'));
    return {
      attributes: definedOnly({
        'system.osrelease': osRelease === undefined ? undefined : parseOsRelease(osRelease),
        'system.dmiid': await readDmi(host),
      }),
    };
  },

  labels: ({ attributes }) =>
    labelsFrom('os_release.', attributes['system.osrelease'], (name) => LABELLED_FIELDS.includes(name)),
};

function parseOsRelease(text: string): Attributes {
  const fields: Record<string, string> = {};
  for (const line of text.split('\n')) {
    const [, name, doubleQuoted, singleQuoted, bare] = ASSIGNMENT.exec(line.trim()) ?? [];
    const value = doubleQuoted?.replace(/\\([$"\\`])/g, '$1') ?? singleQuoted ?? (bare || undefined);
    if (name && value !== undefined) fields[name] = value;
  }
  const [, major, minor] = fields.VERSION_ID?.match(/^(\d+)(?:\.(\d+))?(?:\.|$)/) ?? [];
  return definedOnly({ ...fields, 'VERSION_ID.major': major, 'VERSION_ID.minor': minor });
}

async function readDmi(host: Host): Promise<Attributes | undefined> {
  const fields: Record<string, string> = {};
  for (const name of DMI_FIELDS) {
    const value = await host.optionalText(`/sys/devices/virtual/dmi/id/${name}`);
    if (value !== undefined) fields[name] = value;
  }
  return Object.keys(fields).length > 0 ? fields : undefined;
}
