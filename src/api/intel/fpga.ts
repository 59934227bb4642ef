import * as z from 'zod';
import { AFU_ID, INTERFACE_ID } from './fpga-names.ts';

const interfaceId = z
  .string()
  .regex(INTERFACE_ID)
  .describe("The ID of a region's interface, in hexadecimal.");
const status = z.object({}).optional();

export const acceleratorFunction = z
  .object({
    spec: z.object({
      afuId: z.string().regex(AFU_ID).describe('The ID of the function, or the hash of an OpenCL bitstream.'),
      interfaceId,
      mode: z
        .string()
        // Intel's pattern, which lets other words through. The webhook denies a pod that names such an object.
        .regex(/^af|region$/)
        .describe(
          'With af, a pod gets a port that holds the function. With region, one is programmed for it.',
        ),
    }),
    status,
  })
  .describe('Lets pods in its namespace ask for an FPGA function as fpga.intel.com/<its name>.');

export const fpgaRegion = z
  .object({ spec: z.object({ interfaceId }), status })
  .describe('Lets pods in its namespace ask for an FPGA region to program, as fpga.intel.com/<its name>.');
