import type { Host } from './host.ts';

/** For people to read. Nothing is allocated or labelled from it. */
export interface MachineDescription {
  cpuModel?: string;
  memoryBytes?: number;
}

/** systeminformation can describe only the Linux machine that it runs on, and needs `lscpu` for the CPU. */
export async function describeMachine(host: Host): Promise<MachineDescription> {
  if (host.root !== '/' || process.platform !== 'linux') return {};
  const { cpu } = await import('systeminformation/linux/cpu');
  const { mem } = await import('systeminformation/linux/mem');
  // Its typings leave the CPU untyped.
  const processor = (await cpu().catch(() => undefined)) as
    { manufacturer: string; brand: string } | undefined;
  const memory = await mem().catch(() => undefined);
  return {
    cpuModel: processor && `${processor.manufacturer} ${processor.brand}`.trim(),
    memoryBytes: memory?.total,
  };
}
