import { DEVICE_POLICIES, INTEL_PLUGINS } from '../../api/kinds.ts';
import { nameOf, subjectOf } from '../../kube/objects.ts';
import { CONFIG_MAPS } from '../../kube/resources.ts';
import type { Activation } from '../activation.ts';
import { compilePlugin, compilePolicy, type ConfigMaps } from './compile.ts';
import { Orders } from './orders.ts';

export function startDevices(activation: Activation): string | undefined {
  const { runner, install, kinds, policies } = activation;
  const { allowedHostPaths } = install.settings.devices;
  const orders = new Orders(policies);

  const devicePolicies = runner.watch(DEVICE_POLICIES);
  orders.follow(devicePolicies, (object) => compilePolicy(object).order);

  const intel = [...INTEL_PLUGINS.values()].some((kind) => kinds.includes(kind));
  if (intel) followIntelPlugins(activation, orders);

  // This runs only once every cache is whole, so the index never goes out ahead of an exclusion.
  const declare = runner.control('device-orders', () => {
    orders.begin();
    policies.declare('devices', { intel, allowedHostPaths });
  });
  declare('index');
  return undefined;
}

function followIntelPlugins({ runner, install: { namespace }, kinds }: Activation, orders: Orders): void {
  const stored = runner.watch(CONFIG_MAPS, { namespace });
  const configMaps: ConfigMaps = { namespace, get: (name) => stored.get(name) };
  for (const [family, kind] of INTEL_PLUGINS) {
    if (!kinds.includes(kind)) continue;
    const plugins = runner.watch(kind);
    const recompile = orders.follow(plugins, (object) => compilePlugin(family, object, configMaps).order);
    stored.onChange((change) => {
      for (const plugin of plugins.list())
        if (plugin.spec?.provisioningConfig === nameOf(subjectOf(change))) recompile(plugin);
    });
  }
}
