import type { Device, Faults } from './device.ts';

/** One device after another, so that a wedged driver holds one thread of the pool and not all. */
export async function checkEach(
  devices: readonly Device[],
  faultOf: (device: Device) => Promise<string | undefined>,
): Promise<Faults> {
  const faults = new Map<string, string>();
  for (const device of devices) {
    const fault = await faultOf(device);
    if (fault) faults.set(device.id, fault);
  }
  return faults;
}
