import { DIGEST, SETTINGS } from '../api/berth/names.ts';
import { crdName } from '../api/crd.ts';
import type { KubeClient } from '../kube/client.ts';
import { nameOf } from '../kube/objects.ts';
import { kindsOf } from '../modules/manifests.ts';
import type { Module } from '../modules/module.ts';
import { claim, ownershipOf } from '../modules/ownership.ts';
import { describeRivals, empowered, isRival, type Workload, WORKLOAD_KINDS } from '../modules/rivals.ts';
import { type Install, isEnabled, readInstall } from '../modules/settings.ts';
import {
  type ClusterFlags,
  listAll,
  moduleNamed,
  readCrd,
  readIndex,
  readSettings,
  retryOnConflict,
  type Say,
  waitFor,
  withClient,
} from './cluster.ts';
import { adviceOnLeavingNfd } from './leaving-nfd.ts';
import { tryOut } from './trial.ts';

export interface AdoptFlags extends ClusterFlags {
  dryRun?: boolean;
  force?: boolean;
  shared?: boolean;
  timeout: number;
}

export async function adoptCommand(name: string, flags: AdoptFlags, say: Say): Promise<void> {
  const module = moduleNamed(name);
  if (module.kinds.length === 0) return say(`The ${name} module has no CRD to adopt.`);
  await withClient(flags, async (client) => {
    const settings = await readSettings(client, flags.namespace);
    if (!settings) {
      throw new Error(
        `there is no ConfigMap ${SETTINGS.configMap} in ${flags.namespace}; install Berth, or give --namespace`,
      );
    }
    const install = readInstall(settings);
    if (!isEnabled(module, install))
      throw new Error(`the ${name} module is switched off; set ${name}.enabled`);
    await adopt(client, module, install, flags, say);
  });
}

async function adopt(
  client: KubeClient,
  module: Module,
  install: Install,
  flags: AdoptFlags,
  say: Say,
): Promise<void> {
  const timeoutMs = flags.timeout * 1000;
  await refuseBesideRivals(client, module, install, flags, say);
  if (!flags.force && !(await isActive(client, module))) {
    const changes = await tryOut(client, module, install, timeoutMs, say);
    if (changes > 0) {
      throw new Error(
        'nothing was adopted: Nodes would change. Mend the settings, or accept that with --force',
      );
    }
  }
  if (flags.dryRun) return say('This was a dry run, and nothing was adopted.');

  for (const kind of flags.shared ? kindsOf(module) : module.kinds) {
    await retryOnConflict(async () => {
      const crd = await readCrd(client, kind);
      if (!crd || ownershipOf(crd, install.uid) === 'ours') return;
      await claim(client, crd, module);
      say(`Adopted ${nameOf(crd)}.`);
    });
  }

  const outstanding = await waitFor(() => awaitedFrom(client, module), timeoutMs);
  if (outstanding)
    throw new Error(`the CRDs are Berth's, but the coordinator has yet to ${outstanding}; see its log`);
  say(`The ${module.name} module is active.`);
}

async function refuseBesideRivals(
  client: KubeClient,
  module: Module,
  install: Install,
  { dryRun, force }: AdoptFlags,
  say: Say,
): Promise<void> {
  const rivals: Workload[] = [];
  for (const kind of WORKLOAD_KINDS) {
    for await (const workload of listAll(client, kind)) if (isRival(module, workload)) rivals.push(workload);
  }
  const real = await empowered(client, module, rivals);
  if (rivals.length === 0 || (force && real.length === 0)) return;

  // A tenant's lookalike must not get to suggest Berth's settings.
  const homes = new Set(real.map(({ metadata }) => metadata?.namespace));
  say(
    await adviceOnLeavingNfd(
      client,
      rivals.filter(({ metadata }) => homes.has(metadata?.namespace)),
      install,
    ),
  );
  if (dryRun) return;
  const hint = real.length === 0 ? '. None of these can write Nodes, so --force passes over them' : '';
  throw new Error(`nothing was adopted: ${describeRivals(module, rivals)}${hint}`);
}

async function isActive(client: KubeClient, { name }: Module): Promise<boolean> {
  const part = name === 'core' ? undefined : (await readIndex(client))?.spec.index?.[name];
  return part !== undefined && !('trial' in part);
}

async function awaitedFrom(client: KubeClient, module: Module): Promise<string | undefined> {
  if (!(await isActive(client, module))) return 'start the module';
  for (const kind of module.kinds) {
    const stored = await readCrd(client, kind);
    if (!stored?.metadata?.annotations?.[DIGEST]) return `upgrade ${crdName(kind.name)}`;
  }
  return undefined;
}
