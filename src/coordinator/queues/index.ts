import type { QueueConfig } from '../../api/kueue/config.ts';
import { readQueueConfig } from '../../api/kueue/config-file.ts';
import { messageOf } from '../../kube/errors.ts';
import type { Activation } from '../activation.ts';
import { watchQueues } from './context.ts';

export function startQueues(activation: Activation): string | undefined {
  if (activation.trial) return undefined;
  let config: QueueConfig;
  try {
    config = readQueueConfig(activation.install.settings.queues.config);
  } catch (error) {
    return `queues.config: ${messageOf(error)}`;
  }
  const context = watchQueues(activation, config);
  void context;
  return undefined;
}
