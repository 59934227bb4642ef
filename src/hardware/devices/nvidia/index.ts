import type { Host } from '../../host.ts';
import type { Device, Discovery, Family, FamilyOptions, Hardware, UnservedHardware } from '../device.ts';
import { describePci, isDisplay, PCI_DEVICES, type PciFunction, readPciFunction } from '../pci.ts';
import { CONTROL_NODE, type Gpu, NvidiaDriver } from './driver.ts';
import { findIslands } from './islands.ts';
import { LABEL_PREFIX, nvidiaLabels } from './labels.ts';
import { PROC_GPUS } from './proc.ts';

const NVIDIA = '10de';
const SHARED_NODES = [CONTROL_NODE, '/dev/nvidia-uvm', '/dev/nvidia-uvm-tools', '/dev/nvidia-modeset'];

export function nvidiaGpus(host: Host, options: FamilyOptions): Family {
  const driver = new NvidiaDriver(host, options);
  return {
    name: 'nvidia-gpu',
    drivers: ['nvidia'],
    catalogue: PROC_GPUS,
    labelPrefixes: [LABEL_PREFIX],
    claims: (pci) => pci.vendor === NVIDIA && isDisplay(pci),
    signature: () => driver.signature,
    progress: () => driver.progress,
    discover: () => discover(host, driver),
    faults: (devices) => driver.faults(devices),
    measure: (devices) => driver.measure(devices),
    costlyToMeasure: true,
    close: () => driver.close(),
  };
}

async function discover(host: Host, driver: NvidiaDriver): Promise<Discovery> {
  const { problems, driverVersion, cudaVersion } = await driver.survey();
  const { gpus } = driver;
  const islands = findIslands(gpus);

  const devices: Device[] = [];
  const unserved: UnservedHardware[] = [];
  const labelled = [];
  for (const gpu of gpus) {
    const { address, uuid, nvlinks = [] } = gpu;
    const pci = await readPciFunction(host, `${PCI_DEVICES}/${address}`);
    const hardware = { ...describe(gpu, pci), fabric: islands.get(address) };
    if (gpu.excluded) {
      unserved.push({ ...hardware, reason: "the driver's NVreg_ExcludedGpus option excludes it" });
      continue;
    }
    labelled.push({ ...gpu, pciClass: pci.class });
    if (uuid === undefined) {
      unserved.push({ ...hardware, reason: gpu.fault ?? `neither NVML nor ${PROC_GPUS} gives its UUID` });
      continue;
    }
    devices.push({
      ...hardware,
      resource: 'nvidia.com/gpu',
      id: uuid,
      grant: { nodes: existingNodes(host, gpu), env: { NVIDIA_VISIBLE_DEVICES: uuid } },
      requiredPaths: [`${PROC_GPUS}/${address}`].filter((path) => host.exists(path)),
      pci: host.exists(pci.directory) ? pci : undefined,
      links: Object.fromEntries(nvlinks.map((peer) => [peer, nvlinks.filter((end) => end === peer).length])),
    });
  }

  const machine = await host.optionalText('/sys/class/dmi/id/product_name');
  return {
    devices,
    unserved,
    labels: nvidiaLabels({ gpus: labelled, driverVersion, cudaVersion, machine }),
    incomplete: problems.length > 0 || gpus.some((gpu) => gpu.fault),
    problems,
  };
}

// A missing node is no fault: NVIDIA's container runtime makes and adds it.
function existingNodes(host: Host, { minor }: Gpu): string[] {
  const own = minor === undefined ? [] : [`/dev/nvidia${minor}`];
  return [...own, ...SHARED_NODES].filter((node) => host.exists(node));
}

function describe({ name, memoryBytes, minor, computeCapability, mig }: Gpu, pci: PciFunction): Hardware {
  return {
    ...describePci(pci),
    model: name,
    memoryBytes,
    details: { minor, computeCapability: computeCapability?.join('.'), mig },
  };
}
