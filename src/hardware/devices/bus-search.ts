// For hardware whose PCI class does not say that it is an accelerator, and that the summary would therefore miss.
import type { Host } from '../host.ts';
import type { UnservedHardware } from './device.ts';
import { describePci, PCI_DEVICES, type PciFunction, readPciFunction } from './pci.ts';

export async function findFunctions(
  host: Host,
  vendor: string,
  deviceIds: readonly string[],
): Promise<PciFunction[]> {
  const functions = [];
  for (const address of host.list(PCI_DEVICES)) {
    const path = `${PCI_DEVICES}/${address}`;
    const device = (await host.poll(`${path}/device`))?.slice('0x'.length) ?? '';
    if (deviceIds.includes(device)) functions.push(await readPciFunction(host, path));
  }
  return functions.filter((pci) => pci.vendor === vendor);
}

export function lackingDriver(functions: readonly PciFunction[], driver: string): UnservedHardware[] {
  return functions
    .filter((pci) => pci.driver !== driver)
    .map((pci) => ({
      ...describePci(pci),
      reason: `${pci.driver ? `it is bound to ${pci.driver}` : 'no driver is bound to it'}; it needs ${driver}`,
    }));
}
