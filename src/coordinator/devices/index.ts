import { DEVICE_POLICIES, type DevicePolicy, type IntelPlugin, INTEL_PLUGINS } from '../../api/kinds.ts';
import { nameOf, subjectOf } from '../../kube/objects.ts';
import { CONFIG_MAPS } from '../../kube/resources.ts';
import type { Activation } from '../activation.ts';
import { DeviceClasses } from './classes.ts';
import { type Compilation, compilePlugin, compilePolicy, type ConfigMaps } from './compile.ts';
import { Fleet } from './fleet.ts';
import { BitstreamOrders } from './fpga-orders.ts';
import { followNvidiaConfigs } from './nvidia.ts';
import { Orders } from './orders.ts';
import { publishEpc } from './sgx-epc.ts';
import { keepStatuses, PLUGIN_STATUS, POLICY_STATUS } from './status.ts';

export function startDevices(activation: Activation): string | undefined {
  const { runner, install, kinds, policies } = activation;
  const { allowedHostPaths, amd } = install.settings.devices;
  const orders = new Orders(policies);
  const fleet = new Fleet(activation);

  const devicePolicies = runner.watch(DEVICE_POLICIES);
  const compile = (object: DevicePolicy): Compilation => compilePolicy(object, allowedHostPaths);
  orders.follow(devicePolicies, (object) => compile(object).order);
  const classes = new DeviceClasses(runner, devicePolicies, (object) => review(object));
  const review = keepStatuses(runner, fleet, {
    kind: DEVICE_POLICIES,
    cache: devicePolicies,
    form: POLICY_STATUS,
    compile: (object): Compilation => ({ fault: compile(object).fault ?? classes.faultOf(object) }),
  });

  const intel = [...INTEL_PLUGINS.values()].some((kind) => kinds.includes(kind));
  if (intel) followIntelPlugins(activation, orders, fleet);

  const nvidia = followNvidiaConfigs(activation, () => declare('index'));

  const bitstreams = new BitstreamOrders(activation);

  // This runs only once every cache is whole, so the index never goes out ahead of an exclusion.
  const declare = runner.control('device-orders', async () => {
    // First, so that a node whose pods cannot be listed holds up no new exclusion.
    orders.begin();
    await bitstreams.whenWhole();
    policies.declare('devices', { intel, allowedHostPaths, nvidia: nvidia(), amdNaming: amd.resourceNaming });
  });
  declare('index');
  return undefined;
}

function followIntelPlugins(
  { runner, install: { namespace }, kinds, policies }: Activation,
  orders: Orders,
  fleet: Fleet,
): void {
  const stored = runner.watch(CONFIG_MAPS, { namespace });
  const configMaps: ConfigMaps = { namespace, get: (name) => stored.get(name) };
  for (const [family, kind] of INTEL_PLUGINS) {
    if (!kinds.includes(kind)) continue;
    const cache = runner.watch(kind);
    if (family === 'Sgx') publishEpc(cache, policies);
    const compile = (object: IntelPlugin): Compilation => compilePlugin(family, object, configMaps);
    const recompile = orders.follow(cache, (object) => compile(object).order);
    const review = keepStatuses(runner, fleet, { kind, cache, form: PLUGIN_STATUS, compile });
    stored.onChange((change) => {
      for (const plugin of cache.list()) {
        if (plugin.spec?.provisioningConfig !== nameOf(subjectOf(change))) continue;
        recompile(plugin);
        review(plugin);
      }
    });
  }
}
