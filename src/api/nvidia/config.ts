import * as z from 'zod';

/** A configuration file of NVIDIA's plugin as agents get it: checked, and with every default filled in. */
export const nvidiaConfig = z.object({
  migStrategy: z.enum(['none', 'single', 'mixed']),
});

/** The install's configurations, among which each node chooses by its label. */
export const nvidiaConfigs = z.object({
  byName: z.record(z.string(), nvidiaConfig),
});

export type NvidiaConfig = z.infer<typeof nvidiaConfig>;
export type NvidiaConfigs = z.infer<typeof nvidiaConfigs>;
