import type { Hardware } from '../hardware/devices/device.ts';
import type { CpuTopology } from '../hardware/features/index.ts';
import type { Labels, Problem } from '../hardware/findings.ts';
import type { MachineDescription } from '../hardware/machine.ts';
import { allLabels, type Summary } from '../hardware/summary.ts';

export interface ReportedDevice extends Hardware {
  resource: string;
  id: string;
  family: string;
  healthy: boolean;
  reason?: string;
  driver?: string;
  nodes: readonly string[];
  mounts: readonly string[];
  env: Readonly<Record<string, string>>;
}

/** The output of `berth inspect -o json`, which programs rely on. */
export interface Report {
  machine: Partial<MachineDescription & CpuTopology>;
  devices: ReportedDevice[];
  labels: Labels;
  annotations: Labels;
  taints: never[];
  extendedResources: Labels;
  /** One that has `hardware` is about an accelerator that cannot be served. */
  problems: (Problem & { hardware?: Hardware & { driver?: string } })[];
}

const byText = new Intl.Collator('en', { numeric: true }).compare;

export function toReport(summary: Summary, machine: Report['machine']): Report {
  const { devices, unserved, labels, problems } = { ...summary, ...allLabels(summary) };
  const reported = devices.map(({ resource, id, family, fault, pci, grant, ...hardware }): ReportedDevice => {
    const { address, pciId, model, memoryBytes, numaNode, fabric, details } = hardware;
    return {
      resource,
      id,
      family,
      healthy: fault === undefined,
      reason: fault,
      numaNode,
      address,
      pciId,
      driver: pci?.driver,
      model,
      memoryBytes,
      fabric,
      details,
      nodes: grant.nodes,
      mounts: grant.readOnlyMounts ?? [],
      env: grant.env ?? {},
    };
  });
  return {
    machine,
    devices: reported.sort(
      (a, b) =>
        byText(a.resource, b.resource) ||
        (a.address ?? '').localeCompare(b.address ?? '') ||
        byText(a.id, b.id),
    ),
    labels: Object.fromEntries(Object.entries(labels).sort(([a], [b]) => (a < b ? -1 : 1))),
    annotations: {},
    taints: [],
    extendedResources: {},
    problems: [
      ...unserved.map(({ family, reason, ...hardware }) => ({
        source: family ?? 'pci',
        message: `${nameOf(hardware)} cannot be served: ${reason}`,
        hardware,
      })),
      ...problems,
    ],
  };
}

function nameOf({ address = 'a device', model, pciId }: Hardware): string {
  const kind = model ?? pciId;
  return kind ? `${address} (${kind})` : address;
}
