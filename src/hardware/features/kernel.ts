import { basename } from 'node:path';
import type { Attributes } from '../../rules/features.ts';
import type { Host } from '../host.ts';
import { readKernelConfig } from './kernel-config.ts';
import { definedOnly, type FeatureSource, labelsFrom } from './source.ts';

const LABELLED_OPTIONS = ['NO_HZ', 'NO_HZ_FULL', 'NO_HZ_IDLE', 'PREEMPT'];

export const kernel: FeatureSource = {
  name: 'kernel',

  async discover(host) {
    host.requireSysfs();
    const release = await host.text('/proc/sys/kernel/osrelease');
    const loaded = await readLoadedModules(host);
    const builtIn = release ? await readBuiltInModules(host, release) : undefined;
    return {
      flags: definedOnly({
        'kernel.loadedmodule': loaded && new Set(loaded),
        'kernel.enabledmodule': builtIn && new Set([...(loaded ?? []), ...builtIn]),
      }),
      attributes: definedOnly({
        'kernel.version': release ? parseVersion(release) : undefined,
        'kernel.config': await readKernelConfig(host, release),
        'kernel.selinux': { enabled: String((await host.text('/sys/fs/selinux/enforce')) === '1') },
        'kernel.kvm': { enabled: String(host.exists('/sys/devices/virtual/misc/kvm')) },
      }),
    };
  },

  labels({ attributes }) {
    const labels = { ...labelsFrom('version.', attributes['kernel.version']) };
    for (const option of LABELLED_OPTIONS) {
      const value = attributes['kernel.config']?.[option];
      if (value !== undefined) labels[`config.${option}`] = value === 'y' || value === 'm' ? 'true' : value;
    }
    if (attributes['kernel.selinux']?.enabled === 'true') labels['selinux.enabled'] = 'true';
    return labels;
  },
};

function parseVersion(release: string): Attributes {
  const full = release.replace(/[^-\w.]/g, '_').replace(/^[-_.]+|[-_.]+$/g, '');
  const [, major, minor = '', revision = ''] = /^(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:-|$)/.exec(full) ?? [];
  return major ? { full, major, minor, revision } : { full };
}

async function readLoadedModules(host: Host): Promise<string[] | undefined> {
  const table = await host.text('/proc/modules');
  if (table !== undefined) return table.match(/^\S+/gm) ?? [];
  // /sys/module holds the built-in modules too, but only a loaded one has a state.
  const loaded = host.list('/sys/module').filter((name) => host.exists(`/sys/module/${name}/initstate`));
  return loaded.length > 0 ? loaded : undefined;
}

async function readBuiltInModules(host: Host, release: string): Promise<string[] | undefined> {
  const file = `lib/modules/${release}/modules.builtin`;
  const paths = (await host.text(`/usr/${file}`)) ?? (await host.text(`/${file}`));
  return paths
    ?.split('\n')
    .filter((path) => path.endsWith('.ko'))
    .map((path) => basename(path, '.ko'));
}
