import type { Host } from '../../../host.ts';
import { labelSafe } from '../processor.ts';

const BY_SIGNATURE = new Map([
  ['ACRNACRNACRN', 'acrn'],
  ['Apple VZ', 'apple'],
  ['bhyve bhyve ', 'bhyve'],
  ['KVMKVMKVM', 'kvm'],
  ['Linux KVM Hv', 'kvm'],
  ['Microsoft Hv', 'msvm'],
  ['QNXQVMBSQG', 'qnx'],
  ['SRESRESRESRE', 'sre'],
  ['TCGTCGTCGTCG', 'qemu'],
  ['VMwareVMware', 'vmware'],
  ['XenVMMXenVMM', 'xenhvm'],
]);

/** NFD's name for the hypervisor of a guest, from its CPUID signature if that could be read. Undefined if nothing tells. */
export async function nameHypervisor(host: Host, signature: string | undefined): Promise<string | undefined> {
  if (signature !== undefined) return BY_SIGNATURE.get(signature) ?? (labelSafe(signature) || 'unknown');

  // The kernel offers a paravirtual clock after it has seen the signature. DMI often names only the cloud.
  const clocks = await host.text('/sys/devices/system/clocksource/clocksource0/available_clocksource');
  if (clocks?.includes('kvm-clock')) return 'kvm';
  if (clocks?.includes('hyperv')) return 'msvm';
  if (clocks?.includes('xen')) return 'xenhvm';
  const manufacturer = await host.text('/sys/devices/virtual/dmi/id/sys_vendor');
  return manufacturer?.startsWith('VMware') ? 'vmware' : undefined;
}
