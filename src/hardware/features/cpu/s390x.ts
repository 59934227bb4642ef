import type { Host } from '../../host.ts';
import { definedOnly, labelsIf } from '../source.ts';
import { type Cpuinfo, words } from './cpuinfo.ts';
import { labelSafe, type Processor } from './processor.ts';

const KNOWN_FLAGS = new Set(
  words(`
    DFLT DFP EDAT EIMM ESAN3 ETF3EH GS HIGHGPRS LDISP MSA NNPA PCIMIO SIE SORT STFLE TE VX VXD VXE VXE2 VXP
    VXP2 ZARCH
  `),
);

export function describeS390x(host: Host, cpuinfo: Cpuinfo): Processor {
  return {
    flags: () => words(cpuinfo.get('features')?.toUpperCase()).filter((name) => KNOWN_FLAGS.has(name)),
    attributes: {
      'cpu.model': async () =>
        definedOnly({
          vendor_id: 'IBM_S390',
          family: cpuinfo.get('identification') ?? '0',
          id: cpuinfo.get('machine') ?? '0',
          hypervisor: await readHypervisor(host),
        }),
      'cpu.security': async () =>
        labelsIf({ 'se.enabled': (await host.text('/sys/firmware/uv/prot_virt_host')) === '1' }),
    },
  };
}

async function readHypervisor(host: Host): Promise<string | undefined> {
  const sysinfo = await host.text('/proc/sysinfo');
  if (sysinfo === undefined) return undefined;
  return labelSafe(/Control Program:(.*)/.exec(sysinfo)?.[1] ?? '') || 'none';
}
