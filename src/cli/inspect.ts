import { readCpuTopology } from '../hardware/features/index.ts';
import { Host } from '../hardware/host.ts';
import { describeMachine } from '../hardware/machine.ts';
import { HardwareMonitor } from '../hardware/monitor.ts';
import { within } from '../hardware/within.ts';
import { formatReport } from './inspect-table.ts';
import { type Report, toReport } from './inspect-report.ts';

export interface InspectFlags {
  hostRoot: string;
  output: 'table' | 'json';
}

// Longer than NVML is given.
const PATIENCE_MS = 70_000;
const MACHINE_PATIENCE_MS = 5000;

export async function inspectCommand({ hostRoot, output }: InspectFlags): Promise<string> {
  const report = await inspect(new Host(hostRoot));
  return output === 'json' ? `${JSON.stringify(report, undefined, 2)}\n` : formatReport(report);
}

/** Takes one look with the agent's own code. */
export async function inspect(host: Host): Promise<Report> {
  const monitor = new HardwareMonitor(host, { resident: false });
  try {
    const [topology, description] = await Promise.all([
      within(
        MACHINE_PATIENCE_MS,
        readCpuTopology(host).catch(() => undefined),
        undefined,
      ),
      within(MACHINE_PATIENCE_MS, describeMachine(host), undefined),
      within(PATIENCE_MS, monitor.tick(), undefined),
    ]);
    return toReport(monitor.summary, { ...description, ...topology });
  } finally {
    monitor.close();
  }
}
