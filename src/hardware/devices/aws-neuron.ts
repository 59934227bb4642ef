import type { Host } from '../host.ts';
import { findFunctions, lackingDriver } from './bus-search.ts';
import type { Device, Discovery, Family, FamilyOptions, Faults } from './device.ts';
import { checkEach } from './faults.ts';
import { countsAsFault } from './selection.ts';

const FAMILY = 'aws-neuron';
const NEURON_CLASS = '/sys/class/neuron_device';
// Also the vendor of every EC2 disk and network card.
const AMAZON = '1d0f';
const DRIVER = 'neuron-driver';
const TRAINIUM_IDS = ['7164', '7364'];
const DEVICE_IDS = ['7064', '7065', '7066', '7067', '7264', ...TRAINIUM_IDS];
// Inferentia chips form a ring, of which any stretch works. Trainium chips form a torus.
const TORUS_BLOCKS = [1, 4, 8, 16];
const STATE_INVALID = '2';
const MEMORY_CHECK_INTERVAL_MS = 30_000;

/** Inferentia and Trainium, as whole devices. The driver does not show which PCI function each one is. */
export function awsNeurons(host: Host, options: FamilyOptions): Family {
  const health = new Health(host, options);
  return {
    name: FAMILY,
    drivers: [DRIVER],
    catalogue: NEURON_CLASS,
    labelPrefixes: [],
    claims: ({ vendor, device = '' }) => vendor === AMAZON && DEVICE_IDS.includes(device),
    discover: () => discover(host).finally(() => health.expire()),
    faults: (devices) => health.faults(devices),
  };
}

async function discover(host: Host): Promise<Discovery> {
  const functions = await findFunctions(host, AMAZON, DEVICE_IDS);
  const trainiumOnBus = functions.some(({ device = '' }) => TRAINIUM_IDS.includes(device));
  const indexes = host.list(NEURON_CLASS, /^neuron\d+$/).map((name) => Number(name.slice('neuron'.length)));

  const devices: Device[] = [];
  for (const index of indexes.sort((a, b) => a - b)) {
    const id = String(index);
    const model = (await host.optionalText(`${directoryOf(id)}/info/architecture/device_name`)) || undefined;
    const cores = Number(await host.optionalText(`${directoryOf(id)}/core_count`)) || undefined;
    const nodes = [`/dev/neuron${id}`];
    devices.push({
      resource: 'aws.amazon.com/neuron',
      id,
      model,
      numaNode: null,
      details: { cores },
      // Images often set this to ALL, which would make AWS's container hook add every device.
      grant: { nodes, env: { AWS_NEURON_VISIBLE_DEVICES: id } },
      requiredPaths: [directoryOf(id), ...nodes],
      row: {
        position: index,
        blocks: trainiumOnBus || model?.startsWith('Trainium') ? TORUS_BLOCKS : undefined,
      },
    });
  }
  return {
    devices,
    unserved: lackingDriver(functions, DRIVER),
  };
}

function directoryOf(id: string): string {
  return `${NEURON_CLASS}/neuron${id}`;
}

/** The driver has a device's state at hand, but asks the chip for its error count, so that is read less often. */
class Health {
  readonly #host: Host;
  readonly #options: FamilyOptions;
  readonly #memoryErrors = new Map<string, number>();
  #countedAt = -Infinity;

  constructor(host: Host, options: FamilyOptions) {
    this.#host = host;
    this.#options = options;
  }

  expire(): void {
    this.#countedAt = -Infinity;
  }

  faults(devices: readonly Device[]): Promise<Faults> {
    const recount = performance.now() - this.#countedAt > MEMORY_CHECK_INTERVAL_MS;
    if (recount) this.#countedAt = performance.now();
    return checkEach(devices, async (device) => {
      const { id } = device;
      const counts = (error: string): boolean =>
        countsAsFault(this.#options.orders(), FAMILY, device, error, true);
      // A reset that is under way is no fault: opening the device waits for its end.
      if ((await this.#host.poll(`${directoryOf(id)}/reset`)) === STATE_INVALID && counts('reset-failed'))
        return 'its last reset failed';
      if (recount) await this.#count(id);
      const errors = this.#memoryErrors.get(id);
      return errors && counts('ecc') ? `its memory has uncorrectable errors: ${errors}` : undefined;
    });
  }

  async #count(id: string): Promise<void> {
    const count = await this.#host.poll(`${directoryOf(id)}/stats/hardware/mem_ecc_uncorrected`);
    if (count) this.#memoryErrors.set(id, Number(count));
  }
}
