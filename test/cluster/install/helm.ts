import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { PROJECT } from '../../../scripts/lab/layout.ts';
import { run } from '../../../scripts/lab/processes.ts';

export const CHART = join(PROJECT, 'deploy/chart');

/** Runs the Helm that a lab has on its PATH. `values` go in as a values file. */
export const helm = (args, values = {}) =>
  run(['helm', ...args, '--values=-'], { input: JSON.stringify(values) });

export async function render(values, namespace = 'berth-system') {
  const text = await helm(
    ['template', 'berth', CHART, `--namespace=${namespace}`, '--kube-version=1.34.0'],
    values,
  );
  return parseAllDocuments(text).flatMap((document) => document.toJS() ?? []);
}
