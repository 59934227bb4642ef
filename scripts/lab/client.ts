import { KubeConfig } from '@kubernetes/client-node';
import { KubeClient } from '../../src/kube/client.ts';
import { KUBECONFIG } from './layout.ts';

let client: KubeClient | undefined;

/** The administrator's client, for what is asked again and again: starting kubectl takes a tenth of a second. */
export function labClient(): KubeClient {
  if (client) return client;
  const config = new KubeConfig();
  config.loadFromFile(KUBECONFIG);
  return (client = new KubeClient(config));
}
