/** The features that the agent's own sources and the rules can yield. Third parties may add any other. */
// prettier-ignore
export const BUILT_IN_FEATURES: readonly string[] = [
  'cpu.coprocessor', 'cpu.cpuid', 'cpu.cstate', 'cpu.model', 'cpu.pstate', 'cpu.rdt', 'cpu.security',
  'cpu.sst', 'cpu.topology',
  'kernel.config', 'kernel.enabledmodule', 'kernel.kvm', 'kernel.loadedmodule', 'kernel.selinux',
  'kernel.version',
  'local.feature', 'local.label',
  'memory.hugepages', 'memory.numa', 'memory.nv', 'memory.swap',
  'network.device', 'network.virtual',
  'pci.device', 'rule.matched', 'storage.block',
  'system.dmiid', 'system.name', 'system.osrelease',
  'usb.device',
];
