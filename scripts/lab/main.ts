import { Command as Cli } from 'commander';
import { restart, start, stop } from './components.ts';
import { runLab } from './launcher.ts';
import { catchSignals, failureStatus, type Command } from './processes.ts';

// npm runs scripts in the package's folder, and notes where it was called.
const cwd = (process.env.npm_lifecycle_event === 'lab' && process.env.INIT_CWD) || process.cwd();

const cli = new Cli('npm run -s lab --').description('A real Kubernetes cluster with simulated hardware');

cli
  .command('run')
  .description('start a lab, run a command in it, and remove it')
  .option('--no-nodes', 'start a control plane only')
  .argument('<command...>')
  .action(async (command: Command) => {
    catchSignals();
    process.exitCode = await runLab({ nodes: {}, command, cwd });
  });

for (const [verb, action, description] of [
  ['stop', stop, 'kill a component'],
  ['start', start, 'start a stopped component, and wait until it serves'],
  ['restart', restart, 'stop a component and start it'],
] as const) {
  cli
    .command(verb)
    .description(`in a lab: ${description}`)
    .argument('<component>', 'etcd, apiserver, controllers, scheduler, dns, kubelet or containerd')
    .argument('[node]', 'for kubelet and containerd')
    .action((component: string, node?: string) => action(component, node));
}

await cli.parseAsync().catch((error: unknown) => (process.exitCode = failureStatus(error)));
