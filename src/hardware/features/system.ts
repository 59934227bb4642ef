import type { Attributes } from '../../rules/features.ts';
import type { Host } from '../host.ts';
import type { Scan } from './scan.ts';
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

  async discover(scan) {
    const { host } = scan;
    await scan.attributes('system.name', async () =>
      definedOnly({ nodename: scan.nodeName ?? (await readHostName(host)) }),
    );
    await scan.attributes('system.osrelease', async () => {
      const text = (await host.text('/etc/os-release')) ?? (await host.text('/usr/lib/os-release'));
      return text === undefined ? undefined : parseOsRelease(text);
    });
    await scan.attributes('system.dmiid', () => readDmi(scan));
  },

  labels: ({ attributes }) =>
    labelsFrom('os_release.', attributes['system.osrelease'], (name) => LABELLED_FIELDS.includes(name)),

  labelPrefixes: { 'system.osrelease': 'os_release.' },
};

/** In lower case, as the kubelet registers it. */
async function readHostName(host: Host): Promise<string | undefined> {
  // The kernel answers with the reader's name, which in a container is the pod's.
  const saved = host.root === '/' ? undefined : (await host.text('/etc/hostname'))?.match(/^[^#\s]\S*/m)?.[0];
  return (saved ?? (await host.text('/proc/sys/kernel/hostname')))?.toLowerCase();
}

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

async function readDmi(scan: Scan): Promise<Attributes | undefined> {
  const { host } = scan;
  host.requireSysfs();
  const fields = await scan.parts('system.dmiid', DMI_FIELDS, (name) =>
    host.text(`/sys/devices/virtual/dmi/id/${name}`),
  );
  return Object.keys(fields).length > 0 ? fields : undefined;
}
