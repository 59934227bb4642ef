import type { Device, Reading, Readings } from '../device.ts';
import { NvmlProcess } from './nvml-process.ts';
import type { NvmlReading } from './nvml-report.ts';

const DEADLINE_MS = 20_000;

/** Takes readings through a process that opens only the given GPUs, and lives only that long. */
export class NvmlSampler {
  #child: NvmlProcess<NvmlReading> | undefined;

  /** Settles only once the process has gone, so one that cannot be killed gets no successor. */
  async sample(library: string, devices: readonly Device[]): Promise<Readings> {
    const answers = new Map<string | undefined, NvmlReading>();
    const addresses = new Set(devices.flatMap(({ address }) => address ?? []));
    const child = new NvmlProcess<NvmlReading>(['measure', library, ...addresses], (answer) =>
      answers.set(answer.address, answer),
    );
    this.#child = child;
    const deadline = setTimeout(() => child.kill(), DEADLINE_MS);
    const failure = await child.ended;
    clearTimeout(deadline);
    if (failure && answers.size === 0) throw new Error(`NVML: ${failure}`);
    return new Map(
      devices.map(({ id, address, place }) => {
        const reading: Reading = answers.get(address) ?? {};
        // The whole GPU's load and memory say nothing of one MIG instance.
        return [id, place === address ? reading : { temperatureCelsius: reading.temperatureCelsius }];
      }),
    );
  }

  close(): void {
    this.#child?.kill();
  }
}
