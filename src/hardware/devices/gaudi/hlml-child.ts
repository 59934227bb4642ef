// The process that loads HLML: `LIBRARY ADDRESS...` prints a line for each card as soon as it has the answer.
import { writeSync } from 'node:fs';
import koffi from 'koffi';

const SERIAL_BYTES = 256;
const [path = '', ...addresses] = process.argv.slice(2);

// The library may have left a line of its own unfinished.
const answer = (address: string, kind: 'serial' | 'failure', text: string): number =>
  writeSync(1, `\n${kind} ${address} ${JSON.stringify(text)}\n`);

try {
  const library = koffi.load(path);
  const call = (name: string, types: string[], ...args: unknown[]): void => {
    const status = library.func(name, 'int', types)(...args) as number;
    if (status !== 0) throw new Error(`${name} returned ${status}`);
  };

  call('hlml_init', []);
  writeSync(1, '\nstarted\n');
  for (const address of addresses) {
    const [handle, serial] = [Buffer.alloc(8), Buffer.alloc(SERIAL_BYTES + 1)];
    try {
      call('hlml_device_get_handle_by_pci_bus_id', ['str', 'void *'], address, handle);
      const card = handle.readBigUInt64LE();
      call('hlml_device_get_serial', ['uint64_t', 'void *', 'uint'], card, serial, SERIAL_BYTES);
      answer(address, 'serial', serial.toString('utf8', 0, serial.indexOf(0)));
    } catch (error) {
      answer(address, 'failure', (error as Error).message);
    }
  }
  call('hlml_shutdown', []);
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
}
