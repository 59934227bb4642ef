import { Counter, Histogram, Registry } from 'prom-client';
import type { Runner } from '../../runner.ts';
import { ROLE } from './labels.ts';

/** Gives the function to call after each admission cycle. */
export function countCycles({
  metrics,
  signal,
}: Pick<Runner, 'metrics' | 'signal'>): (seconds: number, admittedAny: boolean) => void {
  const registry = new Registry();
  const common = { labelNames: ['result', ...Object.keys(ROLE)], registers: [registry] };
  const attempts = new Counter({
    name: 'kueue_admission_attempts_total',
    help: 'Admission cycles, by whether they gave any Workload quota.',
    ...common,
  });
  const seconds = new Histogram({
    name: 'kueue_admission_attempt_duration_seconds',
    help: 'How long an admission cycle took.',
    ...common,
  });
  metrics.include(() => registry.metrics(), signal);
  return (took, admittedAny) => {
    const labels = { result: admittedAny ? 'success' : 'inadmissible', ...ROLE };
    attempts.inc(labels);
    seconds.observe(labels, took);
  };
}
