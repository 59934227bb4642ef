import { spawn } from 'node:child_process';
import { Command as Cli, InvalidArgumentError, Option } from 'commander';
import { restart, start, stop } from './components.ts';
import { PROFILE_NAMES } from './hardware/profiles.ts';
import { runLab } from './launcher.ts';
import { LAB_ENV, NODE_NAMES } from './layout.ts';
import { commandOn } from './node/namespaces.ts';
import { fault } from './node/nodes.ts';
import { DEFAULT_NODES, type Profiles } from './plan.ts';
import { catchSignals, exitStatus, failureStatus, type Command } from './processes.ts';

// npm runs scripts in the package's folder, and notes where it was called.
const cwd = (process.env.npm_lifecycle_event === 'lab' && process.env.INIT_CWD) || process.cwd();

function addProfile(choice: string, earlier: Profiles | undefined): Profiles {
  const [, node = '', profile = ''] = /^(.*?)=(.*)$/.exec(choice) ?? [];
  if (NODE_NAMES.includes(node) && PROFILE_NAMES.includes(profile)) return { ...earlier, [node]: profile };
  throw new InvalidArgumentError(`Nodes: ${NODE_NAMES.join(', ')}. Profiles: ${PROFILE_NAMES.join(', ')}.`);
}

const cli = new Cli('npm run -s lab --').description('A real Kubernetes cluster with simulated hardware');

cli
  .command('run')
  .description('start a lab, run a command in it, and remove it')
  .addOption(new Option('--no-nodes', 'start a control plane and a coordinator only').conflicts('hardware'))
  .option('--hardware <node=profile>', `give a node other hardware: ${PROFILE_NAMES.join(', ')}`, addProfile)
  .option('--no-berth', "load Berth's image but do not install it")
  .argument('<command...>', 'what to run, after --')
  .action(async (command: Command, options: { nodes: boolean; berth: boolean; hardware?: Profiles }) => {
    catchSignals();
    const nodes = options.nodes ? { ...DEFAULT_NODES, ...options.hardware } : {};
    process.exitCode = await runLab({ nodes, withoutBerth: !options.berth, command, cwd });
  });

cli
  .command('fault')
  .description('in a lab: break a simulated device')
  .option('--clear', 'mend it instead')
  .argument('<node>')
  .argument('<device-id>', 'the ID that the kubelet knows it by')
  .action((node: string, deviceId: string, options: { clear?: boolean }) => fault(node, deviceId, options));

for (const [verb, action, description] of [
  ['stop', stop, 'kill a component'],
  ['start', start, 'start a stopped component, and wait until it serves'],
  ['restart', restart, 'stop a component and start it'],
] as const) {
  cli
    .command(verb)
    .description(`in a lab: ${description}`)
    .argument(
      '<component>',
      'etcd, apiserver, controllers, scheduler, dns, coordinator, kubelet or containerd',
    )
    .argument('[node]', 'for kubelet and containerd')
    .action((component: string, node?: string) => action(component, node));
}

cli
  .command('exec')
  .description("in a lab: run a command in a node's namespaces")
  .argument('<node>')
  .argument('<command...>', 'what to run, after --')
  .action(async (node: string, command: Command) => {
    const [program, ...args] = commandOn(node, command);
    const env = { ...LAB_ENV, TERM: process.env.TERM };
    process.exitCode = await exitStatus(spawn(program, args, { env, stdio: 'inherit' }));
  });

await cli.parseAsync().catch((error: unknown) => (process.exitCode = failureStatus(error)));
