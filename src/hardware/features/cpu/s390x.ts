import type { Host } from '../../host.ts';
import { definedOnly } from '../source.ts';
import { type Cpuinfo, words } from './cpuinfo.ts';
import { labelSafe, type Processor } from './processor.ts';

const KNOWN_FLAGS = new Set(
  words(`
    DFLT DFP EDAT EIMM ESAN3 ETF3EH GS HIGHGPRS LDISP MSA NNPA PCIMIO SIE SORT STFLE TE VX VXD VXE VXE2 VXP
    VXP2 ZARCH
  `),
);

export async function describeS390x(host: Host, cpuinfo: Cpuinfo): Promise<Processor> {
  const listed = words(cpuinfo.get('features')?.toUpperCase());
  const secureExecution = (await host.text('/sys/firmware/uv/prot_virt_host')) === '1';
  return {
    flags: new Set(listed.filter((name) => KNOWN_FLAGS.has(name))),
    attributes: {
      'cpu.model': definedOnly({
        vendor_id: 'IBM_S390',
        family: cpuinfo.get('identification') ?? '0',
        id: cpuinfo.get('machine') ?? '0',
        hypervisor: await readHypervisor(host),
      }),
      'cpu.security': secureExecution ? { 'se.enabled': 'true' } : {},
    },
  };
}

async function readHypervisor(host: Host): Promise<string | undefined> {
  const sysinfo = await host.text('/proc/sysinfo');
  if (sysinfo === undefined) return undefined;
  return labelSafe(/Control Program:(.*)/.exec(sysinfo)?.[1] ?? '') || 'none';
}
