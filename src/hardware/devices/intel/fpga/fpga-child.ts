// The process that programs one port. It takes a `Job` as JSON, and prints the AFU ID that the port should now read.
import { openSync, writeSync } from 'node:fs';
import { getSystemErrorName } from 'node:util';
import koffi from 'koffi';
import { type Bitstream, readAocx, readGbs } from './bitstream.ts';
import { spanOfFile } from './elf.ts';
import type { HostFile, Job } from './program.ts';

/** DFL_FPGA_FME_PORT_PR and FPGA_FME_PORT_PR. OPAE's struct is DFL's with a status at its end. */
const REQUESTS = { dfl: { number: 0xb680, bytes: 24 }, opae: { number: 0xb580, bytes: 32 } };

const libc = koffi.load(null);
const ioctl = libc.func('int ioctl(int, unsigned long, ...)');
const chroot = libc.func('int chroot(const char *)');
const lastError = (): string => getSystemErrorName(-koffi.errno());

function findBitstream({ files, interfaceId, afuId }: Job): Bitstream {
  for (const { path, place } of files) {
    try {
      const read = path.endsWith('.aocx') ? readAocx : readGbs;
      const found = read(spanOfFile(openSync(place, 'r')));
      if (found.interfaceId !== interfaceId) throw new Error(`it is for the interface ${found.interfaceId}`);
      if (found.afuId !== afuId && found.hash !== afuId) {
        throw new Error(`it holds the function ${found.hash ?? found.afuId}`);
      }
      return found;
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      if (code !== 'ENOENT') throw new Error(`${path} cannot be used: ${code ?? message}`, { cause: error });
    }
  }
  throw new Error(`the node has no ${files.map(({ path }) => path).join(' or ')}`);
}

function openEngine({ path, place }: HostFile): number {
  try {
    return openSync(place, 'r+');
  } catch (error) {
    throw new Error(`cannot open ${path}: ${(error as NodeJS.ErrnoException).code}`, { cause: error });
  }
}

function load({ driver, engine, portNumber }: Job, image: Buffer): void {
  const { number, bytes } = REQUESTS[driver];
  // argsz, flags, port_id and buffer_size; then buffer_address.
  const request = new ArrayBuffer(bytes);
  new Uint32Array(request).set([bytes, 0, portNumber, image.length]);
  const words = new BigUint64Array(request);
  words[2] = koffi.address(image);
  if (ioctl(openEngine(engine), number, 'void *', words) === 0) return;
  const status = words[3] ? `, status 0x${words[3].toString(16)}` : '';
  throw new Error(`the driver refused the image: ${lastError()}${status}`);
}

try {
  const job = JSON.parse(process.argv[2] ?? '') as Job;
  if (job.root && chroot(job.root) !== 0) throw new Error(`cannot enter ${job.root}: ${lastError()}`);
  const bitstream = findBitstream(job);
  load(job, bitstream.image);
  writeSync(1, bitstream.afuId);
} catch (error) {
  console.error((error as Error).message.replaceAll(/\s/g, ' '));
  process.exitCode = 1;
}
