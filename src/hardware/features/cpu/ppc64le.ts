import type { Host } from '../../host.ts';
import { labelsIf } from '../source.ts';
import { type BitNames, namesOfSetBits, type Processor, UNKNOWN_VENDOR } from './processor.ts';

const AT_HWCAP = 16;
const AT_HWCAP2 = 26;
const AUXV_ENTRY_BYTES = 16;

/** The bits that a little-endian machine, which is POWER8 or later, can have. */
// prettier-ignore
const CAPABILITIES: Readonly<Record<number, BitNames>> = {
  [AT_HWCAP]: {
    0: 'PPCLE', 1: 'TRUE_LE', 6: 'ARCHPMU', 7: 'VSX', 8: 'ARCH_2_06', 10: 'DFP', 13: 'IC_SNOOP', 14: 'SMT',
    26: 'MMU', 27: 'FPU', 28: 'ALTIVEC', 30: 'PPC64', 31: 'PPC32',
  },
  [AT_HWCAP2]: {
    17: 'MMA', 18: 'ARCH_3_1', 19: 'HTM-NO-SUSPEND', 20: 'SCV', 21: 'DARN', 22: 'IEEE128', 23: 'ARCH_3_00',
    24: 'HTM-NOSC', 25: 'VCRYPTO', 26: 'TAR', 27: 'ISEL', 28: 'EBB', 29: 'DSCR', 30: 'HTM', 31: 'ARCH_2_07',
  },
};

export function describePpc64le(host: Host): Processor {
  return {
    flags: () => readCapabilities(host),
    attributes: {
      // NFD identifies no POWER processor, and publishes these values for all of them.
      'cpu.model': () => ({ vendor_id: UNKNOWN_VENDOR, family: '0', id: '0', hypervisor: 'none' }),
      'cpu.coprocessor': () =>
        labelsIf({ nx_gzip: host.exists('/sys/devices/vio/ibm,compression-v1/nx_gzip_caps') }),
    },
  };
}

async function readCapabilities(host: Host): Promise<string[]> {
  // cpuinfo lists no capabilities here. The kernel hands them to each process in its auxiliary vector.
  const auxv = (await host.bytes('/proc/self/auxv')) ?? Buffer.alloc(0);
  const flags: string[] = [];
  for (let offset = 0; offset + AUXV_ENTRY_BYTES <= auxv.length; offset += AUXV_ENTRY_BYTES) {
    flags.push(
      ...namesOfSetBits(auxv.readUInt32LE(offset + 8), CAPABILITIES[auxv.readUInt32LE(offset)] ?? {}),
    );
  }
  return flags;
}
