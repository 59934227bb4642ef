import type { Report, ReportedDevice } from './inspect-report.ts';

const COLUMNS: Readonly<Record<string, (device: ReportedDevice) => string | undefined>> = {
  RESOURCE: ({ resource }) => resource,
  ID: ({ id }) => id,
  ADDRESS: ({ address }) => address,
  MODEL: ({ model, pciId }) => model ?? pciId,
  MEMORY: ({ memoryBytes }) => inGibibytes(memoryBytes),
  NUMA: ({ numaNode }) => numaNode?.toString(),
  HEALTH: ({ reason }) => (reason ? `unhealthy: ${reason}` : 'healthy'),
};

export function formatReport({ machine, devices, labels, problems }: Report): string {
  const rows = devices.map((device) => Object.values(COLUMNS).map((cell) => cell(device) ?? '-'));
  const problemLines = problems.map(({ source, message }) => `${source}: ${message}`);
  return [
    section('Machine', describe(machine)),
    section('Devices', rows.length > 0 ? align([Object.keys(COLUMNS), ...rows]) : []),
    section(
      'Labels',
      Object.entries(labels).map(([key, value]) => `${key}=${value}`),
    ),
    section('Problems', problemLines),
  ].join('\n');
}

function describe({
  cpuModel,
  memoryBytes,
  logicalCpus,
  cores,
  packages,
  numaNodes,
}: Report['machine']): string[] {
  const lines = [
    cpuModel,
    logicalCpus && `CPUs: ${logicalCpus}, cores: ${cores}, packages: ${packages}`,
    numaNodes?.length && `NUMA node IDs: ${numaNodes.join(', ')}`,
    memoryBytes && `Memory: ${inGibibytes(memoryBytes)}`,
  ];
  return lines.filter((line) => typeof line === 'string' && line !== '') as string[];
}

function section(title: string, lines: readonly string[]): string {
  // Models and reasons come from firmware and drivers, and must not be able to steer a terminal.
  const body = (lines.length > 0 ? lines : ['none']).map((line) => `  ${line.replace(/\p{Cc}/gu, ' ')}\n`);
  return `${title}\n${body.join('')}`;
}

function align(rows: readonly string[][]): string[] {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(width(column)))
      .join('  ')
      .trimEnd(),
  );
}

function inGibibytes(bytes: number | undefined): string | undefined {
  return bytes === undefined ? undefined : `${Number((bytes / 2 ** 30).toFixed(1))} GiB`;
}
