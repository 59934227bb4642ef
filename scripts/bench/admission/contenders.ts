// What admits the benchmark's Jobs. Each is started in a lab of its own.
import { join } from 'node:path';
import { DEFAULT_NAMESPACE, LEASE, SETTINGS } from '../../../src/api/berth/names.ts';
import { crdName } from '../../../src/api/crd.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { CONFIG_MAPS, CRDS, LEASES } from '../../../src/kube/resources.ts';
import { QUEUE_KINDS } from '../../../src/modules/queue-kinds.ts';
import { coordinatorToken, kubeconfigWith } from '../../lab/accounts.ts';
import { launch, pidOf, start, stop } from '../../lab/components.ts';
import { LAB, PROJECT } from '../../lab/layout.ts';
import { waitFor } from '../../lab/processes.ts';
import { type KueueFiles, startKueue } from './kueue.ts';

export type Contender = { is: 'berth' | 'floor'; serveV1beta1: boolean } | ({ is: 'kueue' } & KueueFiles);

/** Returns the processes whose CPU and memory count as the contender's. */
export async function startContender(client: KubeClient, contender: Contender): Promise<number[]> {
  if (contender.is === 'kueue') return [await startKueue(client, contender)];
  if (!contender.serveV1beta1) await stopServingV1beta1(client);
  return contender.is === 'berth' ? [pidOf('coordinator')] : startFloor(client);
}

async function stopServingV1beta1(client: KubeClient): Promise<void> {
  const body = { data: { [SETTINGS.key]: JSON.stringify({ queues: { serveV1beta1: false } }) } };
  await client.patch(
    CONFIG_MAPS,
    { name: SETTINGS.configMap, namespace: DEFAULT_NAMESPACE },
    { type: 'merge', body },
  );
  for (const { name } of QUEUE_KINDS) {
    await waitFor(`${name.kind} to have one version`, async () => {
      const { spec } = await client.get(CRDS, { name: crdName(name) });
      return spec.versions.filter(({ served }) => served).length === 1;
    });
  }
}

/** The coordinator is kept from the Lease, and so only converts. */
async function startFloor(client: KubeClient): Promise<number[]> {
  const holdLease = (): Promise<unknown> => {
    const spec = { holderIdentity: 'benchmark', renewTime: new Date().toISOString().replace('Z', '000Z') };
    return client.patch(
      LEASES,
      { name: LEASE, namespace: DEFAULT_NAMESPACE },
      { type: 'merge', body: { spec } },
    );
  };
  await stop('coordinator');
  await holdLease();
  setInterval(() => void holdLease(), 2000).unref();
  await start('coordinator');

  const readyFile = join(LAB, 'floor-is-ready');
  const script = [join(import.meta.dirname, 'floor.ts'), kubeconfigWith(await coordinatorToken()), readyFile];
  await launch(
    { command: ['env', `--chdir=${PROJECT}`, process.execPath, '--import=tsx', ...script], readyFile },
    'floor',
  );
  return [pidOf('floor'), pidOf('coordinator')];
}
