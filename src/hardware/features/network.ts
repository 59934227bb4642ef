import type { Attributes } from '../../rules/features.ts';
import type { Host } from '../host.ts';
import type { Scan } from './scan.ts';
import { definedOnly, type FeatureSource, labelsIf } from './source.ts';

/** A mount of sysfs shows the network namespace of whoever made it, so the host's shows the host's from any pod. */
const INTERFACES = '/sys/class/net';

export const network: FeatureSource = {
  name: 'network',

  async discover(scan) {
    const { host } = scan;
    host.requireSysfs();
    const names = host.list(INTERFACES).filter((name) => name !== 'bonding_masters');
    const physical = new Set(names.filter((name) => host.exists(`${INTERFACES}/${name}/device`)));

    await scan.instances('network.device', async () => {
      const devices = [];
      for (const name of physical)
        devices.push({ ...(await readLink(host, name)), ...(await readSriov(scan, name)) });
      return devices;
    });
    await scan.instances('network.virtual', async () => {
      const links = [];
      for (const name of names) if (!physical.has(name)) links.push(await readLink(host, name));
      return links;
    });
  },

  labels: ({ instances: { 'network.device': devices = [] } }) =>
    labelsIf({
      'sriov.capable': devices.some(({ sriov_totalvfs }) => Number(sriov_totalvfs) > 0),
      'sriov.configured': devices.some(({ sriov_numvfs }) => Number(sriov_numvfs) > 0),
    }),

  labelPrefixes: { 'network.device': 'sriov.' },
};

/** The kernel refuses the speed of a link that is down, and the other two while a pod's link is being removed. */
async function readLink(host: Host, name: string): Promise<Attributes> {
  const directory = `${INTERFACES}/${name}`;
  return definedOnly({
    name,
    operstate: await host.poll(`${directory}/operstate`),
    speed: await host.poll(`${directory}/speed`),
    mtu: await host.poll(`${directory}/mtu`),
  });
}

async function readSriov(scan: Scan, name: string): Promise<Attributes> {
  const directory = `${INTERFACES}/${name}/device`;
  if (!scan.host.exists(`${directory}/sriov_totalvfs`)) return {};
  return scan.parts('network.device', ['sriov_numvfs', 'sriov_totalvfs'], (attribute) =>
    scan.host.attribute(`${directory}/${attribute}`),
  );
}
