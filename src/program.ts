// The options and arguments of `berth`. Nothing runs until `run` is called.
import { setFlagsFromString } from 'node:v8';
import { Command, InvalidArgumentError, Option } from 'commander';
import manifest from '../package.json' with { type: 'json' };
import type { AgentFlags } from './agent/command.ts';
import { DEFAULT_NAMESPACE } from './api/berth/names.ts';
import type { AdoptFlags } from './cli/handover/adopt.ts';
import type { InspectFlags } from './cli/inspect/inspect.ts';
import type { ReleaseFlags } from './cli/handover/release.ts';
import type { CoordinatorFlags } from './coordinator/command.ts';
import type { LauncherFlags } from './pod-helper/prepare-launcher.ts';
import type { ListenAddress } from './process/probes.ts';
import { AGENT_V8_FLAGS, COORDINATOR_V8_FLAGS } from './process/v8-flags.ts';

const hostRoot = new Option('--host-root <dir>', "where the machine's /sys, /proc and /dev are").default('/');
const kubeconfig = new Option(
  '--kubeconfig <file>',
  "default: $KUBECONFIG, the pod's service account, or ~/.kube/config",
);
const ownKubeconfig = new Option(
  '--kubeconfig <file>',
  "default: $KUBECONFIG, ~/.kube/config, or the pod's service account",
);
const context = new Option('--context <name>', "default: the kubeconfig's current context");
const namespace = new Option('-n, --namespace <name>', 'where Berth is installed')
  .env('POD_NAMESPACE')
  .default(DEFAULT_NAMESPACE);
const logLevel = new Option('--log-level <level>', 'least level to log')
  .choices(['debug', 'info', 'warn', 'error'])
  .default('info');
export const program = new Command('berth').description(manifest.description).version(manifest.version);

// Each command loads its own code, so that none pays for another's.
program
  .command('inspect')
  .description('show the devices and labels that the agent would publish; needs no cluster')
  .addOption(hostRoot)
  .option('--rules <file...>', "apply NFD's objects from these files; - is the standard input")
  .option('--explain', 'say why each rule matched or did not')
  .option('--features', 'show the features that rules can match')
  .option('--worker-config <file>', "NFD's worker configuration")
  .addOption(
    new Option('--node-name <name>', 'the name that rules, NodeFeatures and policies know the node by').env(
      'NODE_NAME',
    ),
  )
  .addOption(new Option('-o, --output <format>', 'output format').choices(['table', 'json']).default('table'))
  .action(async (flags: InspectFlags) => {
    const { inspectCommand } = await import('./cli/inspect/inspect.ts');
    const text = await inspectCommand(flags);
    // A reader such as `head` may leave early.
    process.stdout.on('error', () => {});
    await new Promise((resolve) => process.stdout.write(text, resolve));
  });

program
  .command('agent')
  .description("serve this node's accelerators to the kubelet, and label the Node")
  .option('--standalone', 'run with default settings and no coordinator')
  .addOption(hostRoot)
  .addOption(new Option('--node-name <name>', 'the Node to label (default: the host name)').env('NODE_NAME'))
  .addOption(kubeconfig)
  .addOption(listenOption(9440))
  .addOption(logLevel)
  .action(async (flags: AgentFlags) => {
    setFlagsFromString(AGENT_V8_FLAGS.join(' '));
    const { agentCommand } = await import('./agent/command.ts');
    await agentCommand(flags, manifest.version);
  });

program
  .command('coordinator')
  .description("reconcile Berth's kinds and serve its webhooks; replicas elect a leader")
  .addOption(namespace)
  .addOption(kubeconfig)
  .addOption(listenOption(9441))
  .addOption(
    new Option('--webhook-listen <[host]:port>', 'address of the webhooks')
      .argParser(parseAddress)
      .default({ port: 9443 }, ':9443'),
  )
  .addOption(logLevel)
  .action(async (flags: CoordinatorFlags) => {
    setFlagsFromString(COORDINATOR_V8_FLAGS.join(' '));
    const { coordinatorCommand } = await import('./coordinator/command.ts');
    await coordinatorCommand(flags, manifest.version);
  });

program
  .command('adopt <module>')
  .description("take over a module's CRDs from the tool that it replaces, if that changes no Node")
  .option('--dry-run', 'only say what would change; works while the other tool runs')
  .option('--force', 'adopt without checking what would change')
  .option('--shared', 'also take the CRDs that other tools install too')
  .option('--timeout <seconds>', 'how long to wait for the coordinator and the agents', parseSeconds, 60)
  .addOption(namespace)
  .addOption(ownKubeconfig)
  .addOption(context)
  .action(async (module: string, flags: AdoptFlags) => {
    const { adoptCommand } = await import('./cli/handover/adopt.ts');
    await adoptCommand(module, flags, console.log);
  });

program
  .command('release [module]')
  .description("give up a module's CRDs, leaving every object and label in place")
  .option('--all', 'release every module, as before an uninstall')
  .addOption(namespace)
  .addOption(ownKubeconfig)
  .addOption(context)
  .action(async (module: string | undefined, flags: ReleaseFlags) => {
    const { releaseCommand } = await import('./cli/handover/release.ts');
    await releaseCommand(module, flags, console.log);
  });

const podHelper = program
  .command('pod-helper', { hidden: true })
  .description("what the init containers of training jobs' pods run");

podHelper
  .command('await-host <host>')
  .description('wait until a name resolves')
  .option('--tries <count>', 'give up after this many times 2 s', parseCount, 100)
  .action(async (host: string, flags: { tries: number }) => {
    const { awaitHostCommand } = await import('./pod-helper/await-host.ts');
    await awaitHostCommand(host, flags);
  });

podHelper
  .command('prepare-launcher')
  .description('give an MPI launcher its kubectl, and wait until that can reach every worker')
  .requiredOption('--job-uid <uid>', 'of the MPIJob that the workers must belong to')
  .option('--container <name>', "the workers' container in which commands run")
  .action(async (flags: LauncherFlags) => {
    const { prepareLauncherCommand } = await import('./pod-helper/prepare-launcher.ts');
    await prepareLauncherCommand(flags);
  });

function listenOption(port: number): Option {
  return new Option('--listen <[host]:port>', 'address of /metrics, /healthz and /readyz')
    .argParser(parseAddress)
    .default({ host: '127.0.0.1', port }, `127.0.0.1:${port}`);
}

function parseSeconds(text: string): number {
  if (!/^\d+s?$/.test(text)) throw new InvalidArgumentError('Give a whole number of seconds.');
  return Number.parseInt(text);
}

function parseCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1.');
  return Number(text);
}

function parseAddress(text: string): ListenAddress {
  const { ipv6, host, port } = /^(?:\[(?<ipv6>.+)\]|(?<host>[^:]*)):(?<port>\d+)$/.exec(text)?.groups ?? {};
  if (!(Number(port) <= 65_535))
    throw new InvalidArgumentError('Give it as 127.0.0.1:9440, [::1]:9440 or :9440.');
  return { host: ipv6 ?? (host || undefined), port: Number(port) };
}

/** Even the descriptions of these commands are kept out of the agent's memory. */
export async function addClusterCommands(): Promise<void> {
  const { addJobCommands } = await import('./cli/jobs/commands.ts');
  const { addDeviceCommands } = await import('./cli/device/commands.ts');
  const { addDoctorCommand } = await import('./cli/doctor/command.ts');
  addDoctorCommand(program);
  addDeviceCommands(program);
  addJobCommands(program);
}

export async function run(args: string[]): Promise<unknown> {
  if (program.commands.some((command) => command.name() === args[0]))
    return program.parseAsync(args, { from: 'user' });
  await addClusterCommands();
  const { inOwnOrder } = await import('./cli/jobs/commands.ts');
  return program.parseAsync(inOwnOrder(args), { from: 'user' });
}
