import type { Command } from './processes.ts';
import type { Files } from './programs/obtain.ts';

export interface LabRequest {
  /** The hardware profile of each node. Empty for a control plane alone. */
  nodes: Record<string, string>;
  command: Command;
  cwd: string;
  /** Prints the end of each log if the command fails. */
  logsOnFailure?: boolean;
}

/** What the launcher tells the lab's first process. */
export interface Plan extends LabRequest {
  programs: Files;
  env: NodeJS.ProcessEnv;
}
