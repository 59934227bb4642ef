import type { Attributes } from '../../../../rules/features.ts';
import type { Host } from '../../../host.ts';
import type { Scan } from '../../scan.ts';
import { definedOnly } from '../../source.ts';
import { NUMA_NODES } from '../topology.ts';
import type { KernelFlags } from './kernel-flags.ts';
import type { RawCpuid } from './raw-cpuid.ts';

/** The kinds of confidential guest that KVM can host, and the misc cgroup resource that limits their number. */
const GUEST_KINDS = [
  { name: 'tdx', module: 'kvm_intel', parameter: 'tdx', capacity: 'tdx.total_keys' },
  { name: 'sev', module: 'kvm_amd', parameter: 'sev', capacity: 'sev.asids' },
  { name: 'sev.es', module: 'kvm_amd', parameter: 'sev_es', capacity: 'sev.encrypted_state_ids' },
  { name: 'sev.snp', module: 'kvm_amd', parameter: 'sev_snp' },
];

/** What is switched off is left out, never false. */
export async function readSecurity(
  scan: Scan,
  { flags, untold }: KernelFlags,
  raw: RawCpuid | undefined,
): Promise<Attributes> {
  const { host } = scan;
  const security: Record<string, string | undefined> = {};
  // CPUID reports SGX even if the firmware gave it no memory. The kernel's flag means that it did.
  if (raw ? raw.epcBytes > 0 : flags.has('SGX')) {
    const epcBytes = raw?.epcBytes ?? (await epcBytesFromSysfs(host));
    security['sgx.enabled'] = 'true';
    if (epcBytes > 0) security['sgx.epc'] = String(epcBytes);
    // Older kernels do not show the size.
    else scan.cannotTell('cpu.security', 'attributes', ['sgx.epc']);
  } else if (untold.includes('SGX')) {
    scan.cannotTell('cpu.security', 'attributes', ['sgx.enabled', 'sgx.epc']);
  }
  if (flags.has('TDX_GUEST')) security['tdx.protected'] = 'true';
  for (const { name, module, parameter, capacity } of GUEST_KINDS) {
    const setting = await host.text(`/sys/module/${module}/parameters/${parameter}`);
    if (setting !== 'Y' && setting !== '1') continue;
    security[`${name}.enabled`] = 'true';
    if (capacity) security[capacity] = await miscCapacity(host, parameter);
  }
  return definedOnly(security);
}

async function epcBytesFromSysfs(host: Host): Promise<number> {
  let total = 0;
  for (const node of host.list(NUMA_NODES, /^node\d+$/)) {
    total += Number((await host.text(`${NUMA_NODES}/${node}/x86/sgx_total_bytes`)) ?? 0);
  }
  return total;
}

async function miscCapacity(host: Host, resource: string): Promise<string | undefined> {
  const table =
    (await host.text('/sys/fs/cgroup/misc.capacity')) ??
    (await host.text('/sys/fs/cgroup/misc/misc.capacity'));
  return table?.match(new RegExp(`^${resource} (\\d+)$`, 'm'))?.[1];
}
