import type { NvidiaChoice } from '../../../api/nvidia/choice.ts';
import type { NvidiaConfig } from '../../../api/nvidia/config.ts';
import type { Host } from '../../host.ts';
import type { Device, Discovery, Hardware, UnservedHardware } from '../device.ts';
import { drmNodes } from '../drm.ts';
import { describePci, PCI_DEVICES, type PciFunction, readPciFunction } from '../pci.ts';
import type { ToolkitSpecs } from './cdi-spec.ts';
import { CONTROL_NODE, type Gpu, type NvidiaDriver } from './driver.ts';
import { findGpuDirectFiles } from './gpudirect.ts';
import { claimGrantOf, type GrantFacts, grantOf } from './grant.ts';
import { injectionProblem, strategiesOf } from './injection.ts';
import { findIslands } from './islands.ts';
import { nvidiaLabels } from './labels.ts';
import { divide, isPartitioned, profileOf, resourceOf, type Unit } from './mig.ts';
import { migFolder, PROC_GPUS, readCapabilityNodes } from './proc.ts';
import { examineRuntime } from './runtime.ts';

const SHARED_NODES = [CONTROL_NODE, '/dev/nvidia-uvm', '/dev/nvidia-uvm-tools', '/dev/nvidia-modeset'];
const REMEDY = 'run `nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml`';

type Card = Gpu & { pci: PciFunction; pciClass?: string; fabric?: string };

export async function discover(
  host: Host,
  driver: NvidiaDriver,
  specs: ToolkitSpecs,
  { config = {}, fault }: NvidiaChoice,
): Promise<Discovery> {
  const { problems, outdated, driverVersion, cudaVersion } = await driver.survey();
  if (driver.gpus.length === 0) return { devices: [], incomplete: problems.length > 0, problems };

  const islands = findIslands(driver.gpus);
  const cards: Card[] = [];
  for (const gpu of driver.gpus) {
    const pci = await readPciFunction(host, `${PCI_DEVICES}/${gpu.address}`);
    cards.push({ ...gpu, pci, pciClass: pci.class, fabric: islands.get(gpu.address) });
  }
  const usable = cards.filter(({ excluded }) => !excluded);
  const division = divide(
    usable.filter((card): card is Card & { uuid: string } => card.uuid !== undefined),
    config.migStrategy,
  );
  const unserved = cards.flatMap((card): UnservedHardware | [] => {
    const reason = whyUnknown(card) ?? division.left.get(card);
    return reason ? { ...describeCard(card), reason } : [];
  });

  await specs.refresh(driverVersion);
  const { devices, problem } = await describeUnits(host, division.units, specs, config);
  const machine = await host.optionalText('/sys/class/dmi/id/product_name');
  const kept = Object.keys(config).length > 0 ? 'the one that it had' : 'the defaults';
  return {
    devices,
    unserved,
    labels: nvidiaLabels({ gpus: usable, config, division, driverVersion, cudaVersion, machine }),
    incomplete: problems.length > 0 || outdated || cards.some((card) => card.fault),
    problems: [...problems, fault && `${fault}; the node stays on ${kept}`, problem].flatMap(
      (each) => each ?? [],
    ),
  };
}

function whyUnknown({ excluded, uuid, fault }: Gpu): string | undefined {
  if (excluded) return "the driver's NVreg_ExcludedGpus option excludes it";
  return uuid === undefined ? (fault ?? `neither NVML nor ${PROC_GPUS} gives its UUID`) : undefined;
}

async function describeUnits(
  host: Host,
  units: readonly Unit<Card>[],
  specs: ToolkitSpecs,
  config: NvidiaConfig,
): Promise<{ devices: Device[]; problem?: string }> {
  if (units.length === 0) return { devices: [] };
  const runtime = await examineRuntime(host);
  const capabilityNode = units.some(({ instance }) => instance) ? await readCapabilityNodes(host) : undefined;
  const gpuDirect = findGpuDirectFiles(host, config);
  let lack: string | undefined;

  const devices = units.map((unit): Device => {
    const { gpu, instance, uuid } = unit;
    const gi = `gpu${gpu.minor}/gi${instance?.gpuInstance}`;
    const capabilities = instance ? [gi, `${gi}/ci${instance.computeInstance}`] : [];
    const own = [
      ...(gpu.minor === undefined ? [] : [`/dev/nvidia${gpu.minor}`]),
      ...capabilities.flatMap((capability) => capabilityNode?.(capability) ?? []),
    ];
    const entry = specs.find(uuid, { own, drm: drmNodes(host, gpu.pci.directory) });
    if ('lack' in entry)
      lack ??=
        !instance && isPartitioned(gpu)
          ? `${uuid} is in MIG mode; set migStrategy`
          : `${entry.lack}; ${REMEDY}`;
    const facts: GrantFacts = {
      unit,
      config,
      gpuDirect,
      ...locateNodes(host, [...own, ...SHARED_NODES], gpuDirect.nodes, config.devRoot),
      cdi: 'lack' in entry ? undefined : entry,
    };
    return {
      ...describeUnit(host, unit),
      ...termsOf(resourceOf(unit, config.migStrategy), config),
      id: uuid,
      grant: grantOf(facts, strategiesOf(config, runtime)),
      claimGrant: claimGrantOf(facts),
      pci: host.exists(gpu.pci.directory) ? gpu.pci : undefined,
    };
  });
  return { devices, problem: injectionProblem(config, runtime, lack) };
}

function termsOf(resource: string, { timeSlicing }: NvidiaConfig): Pick<Device, 'resource' | 'sharing'> {
  const replicas = timeSlicing?.replicas[resource];
  if (!replicas) return { resource };
  const { renameByDefault, packed, failRequestsGreaterThanOne } = timeSlicing;
  return {
    resource: renameByDefault ? `${resource}.shared` : resource,
    sharing: {
      replicas,
      spread: packed ? 'packed' : 'balanced',
      onePerContainer: failRequestsGreaterThanOne,
    },
  };
}

// A missing node is no fault: NVIDIA's container runtime makes and adds it.
function locateNodes(
  host: Host,
  paths: readonly string[],
  others: readonly string[],
  devRoot: string | undefined,
): Pick<GrantFacts, 'nodes' | 'nodeTargets'> {
  const beneath = devRoot ? [...paths, ...others].filter((path) => host.exists(devRoot + path)) : [];
  return {
    nodes: paths.filter((path) => beneath.includes(path) || host.exists(path)),
    nodeTargets: devRoot ? Object.fromEntries(beneath.map((path) => [path, devRoot + path])) : undefined,
  };
}

function describeUnit(
  host: Host,
  { gpu, instance }: Unit<Card>,
): Hardware & Pick<Device, 'place' | 'aliases' | 'requiredPaths' | 'links'> {
  const { address, uuid, minor, computeCapability, nvlinks = [], mig } = gpu;
  const listed = [`${PROC_GPUS}/${address}`].filter((path) => host.exists(path));
  if (!instance) {
    return {
      ...describeCard(gpu),
      place: address,
      aliases: mig?.instances.flatMap((each) => each.uuid ?? []),
      requiredPaths: listed,
      links: Object.fromEntries(nvlinks.map((peer) => [peer, nvlinks.filter((end) => end === peer).length])),
    };
  }

  const { gpuInstance, computeInstance, profile, multiprocessors, memoryMiB } = instance;
  const part = `gi${gpuInstance}/ci${computeInstance}`;
  // An instance has no use of its GPU's NVLinks.
  return {
    ...describePci(gpu.pci),
    model: gpu.name,
    memoryBytes: memoryMiB * 2 ** 20,
    details: {
      minor,
      computeCapability: computeCapability?.join('.'),
      profile,
      gpuInstance,
      computeInstance,
      multiprocessors,
    },
    place: `${address}/${part}`,
    aliases: uuid ? [uuid] : [],
    requiredPaths: host.exists(migFolder(minor)) ? [...listed, `${migFolder(minor)}/${part}`] : listed,
  };
}

function describeCard(card: Card): Hardware {
  const { pci, name, memoryBytes, fabric, minor, computeCapability, mig } = card;
  const instances = mig?.instances.map((instance) => {
    const { gpuInstance, memoryMiB, multiprocessors } = instance;
    return { profile: profileOf(card, instance), gpuInstance, memoryMiB, multiprocessors };
  });
  return {
    ...describePci(pci),
    model: name,
    memoryBytes,
    fabric,
    details: { minor, computeCapability: computeCapability?.join('.'), mig: mig && { ...mig, instances } },
  };
}
