import * as z from 'zod';
import { idStrategy, listStrategy, migStrategy } from './config.ts';

/** These have the names that they have in the values of NVIDIA's chart. As there, a flag wins over every file. */
export const nvidiaSettings = z.strictObject({
  config: z
    .strictObject({
      name: z.string().default('').describe("A ConfigMap in Berth's namespace, with a file under each name."),
      map: z
        .record(z.string(), z.union([z.string(), z.record(z.string(), z.unknown())]))
        .default({})
        .describe('The files by name, instead of a ConfigMap.'),
      default: z.string().default('').describe('The name for nodes without nvidia.com/device-plugin.config.'),
      fallbackStrategies: z
        .array(z.enum(['named', 'single', 'empty']))
        .default(['named', 'single'])
        .describe('Tried in order if there is no default.'),
    })
    .prefault({}),
  migStrategy: migStrategy.nullish(),
  deviceListStrategy: z.union([listStrategy, z.array(listStrategy).min(1)]).nullish(),
  deviceIDStrategy: idStrategy.nullish(),
  gdsEnabled: z.boolean().nullish(),
  mofedEnabled: z.boolean().nullish(),
  gdrcopyEnabled: z.boolean().nullish(),
});

export type NvidiaSettings = z.infer<typeof nvidiaSettings>;
