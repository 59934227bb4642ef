// The process that loads NVML: `report LIBRARY ADDRESS...` answers once, `measure LIBRARY ADDRESS...` once for each
// GPU, and `watch LIBRARY` until it is ended.
// Answers are lines of JSON on descriptor 3, where nothing that the library prints can mix with them.
import { writeSync } from 'node:fs';
import { Nvml } from './nvml.ts';

const [mode, library = '', ...addresses] = process.argv.slice(2);
const parent = process.ppid;

function answer(message: object): void {
  writeSync(3, `${JSON.stringify(message)}\n`);
}

try {
  const nvml = new Nvml(library);
  if (mode === 'report') {
    answer(nvml.report(addresses));
  } else if (mode === 'measure') {
    for (const address of addresses) answer(nvml.measure(address));
  } else {
    for (const event of nvml.xids()) {
      if (event) answer(event);
      // An agent that was killed could not end this process.
      if (process.ppid !== parent) break;
    }
  }
  nvml.close();
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
}
