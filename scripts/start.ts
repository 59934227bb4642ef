import { join } from 'node:path';
import { runLab } from './lab/launcher.ts';
import { PROJECT } from './lab/layout.ts';
import { DEFAULT_NODES } from './lab/plan.ts';
import { catchSignals, failureStatus, type Command } from './lab/processes.ts';

const tour: Command = [process.execPath, '--import=tsx', join(import.meta.dirname, 'lab/tour.ts')];

catchSignals();
process.exitCode = await runLab({ nodes: DEFAULT_NODES, command: tour, cwd: PROJECT }).catch(failureStatus);
