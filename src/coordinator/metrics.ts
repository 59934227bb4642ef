import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';

export class Metrics {
  readonly #registry = new Registry();
  readonly #registers = [this.#registry];
  readonly #included = new Set<() => Promise<string>>();

  readonly leader = new Gauge({
    name: 'berth_leader',
    help: 'Whether this replica holds the Lease.',
    registers: this.#registers,
  });
  readonly moduleActive = new Gauge({
    name: 'berth_module_active',
    help: 'Whether an enabled module is active. Only the leader reports this.',
    labelNames: ['module'],
    registers: this.#registers,
  });
  readonly reconciles = new Counter({
    name: 'berth_reconcile_total',
    help: 'Runs of a reconciler.',
    labelNames: ['controller', 'result'],
    registers: this.#registers,
  });
  readonly reconcileSeconds = new Histogram({
    name: 'berth_reconcile_duration_seconds',
    help: 'How long a run of a reconciler took.',
    labelNames: ['controller'],
    buckets: [0.001, 0.01, 0.1, 1, 10],
    registers: this.#registers,
  });
  readonly queueDepth = new Gauge({
    name: 'berth_queue_depth',
    help: 'Keys that wait for a reconciler.',
    labelNames: ['controller'],
    registers: this.#registers,
  });
  readonly reviewSeconds = new Histogram({
    name: 'berth_webhook_duration_seconds',
    help: 'How long the webhook took over a review.',
    labelNames: ['module', 'result'],
    buckets: [0.001, 0.005, 0.02, 0.1, 1],
    registers: this.#registers,
  });
  readonly certificateExpiry = new Gauge({
    name: 'berth_webhook_certificate_expiry_timestamp_seconds',
    help: 'When the certificate that this replica serves expires.',
    registers: this.#registers,
  });

  constructor() {
    collectDefaultMetrics({ register: this.#registry });
  }

  /** Serves a module's own metrics for as long as it runs. */
  include(render: () => Promise<string>, until: AbortSignal): void {
    if (until.aborted) return;
    this.#included.add(render);
    until.addEventListener('abort', () => this.#included.delete(render));
  }

  async render(): Promise<string> {
    const parts = await Promise.all([this.#registry.metrics(), ...[...this.#included].map((each) => each())]);
    return parts.join('');
  }
}
