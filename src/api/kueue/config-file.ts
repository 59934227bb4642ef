import { DEFAULT_QUEUE_CONFIG, type QueueConfig } from './config.ts';

/** Takes Kueue's configuration as text or as a parsed map. Throws if it is not valid. */
export function readQueueConfig(file: string | Record<string, unknown>): QueueConfig {
  if (Object.keys(file).length > 0) throw new Error('only the default configuration is supported');
  return DEFAULT_QUEUE_CONFIG;
}
