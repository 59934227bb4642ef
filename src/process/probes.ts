import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { Registry } from 'prom-client';

export interface ListenAddress {
  /** Absent for every interface. */
  host?: string;
  port: number;
}

export interface Check {
  name: string;
  passed: boolean;
  detail?: string;
}

export interface Probes {
  liveness(): readonly Check[];
  readiness(): readonly Check[];
  metrics(): Promise<string>;
}

type Reply = [status: number, body: string, contentType?: string];

export async function serveProbes(address: ListenAddress, probes: Probes): Promise<Server> {
  const route = async (path: string | undefined): Promise<Reply> => {
    if (path === '/healthz') return report(probes.liveness());
    if (path === '/readyz') return report(probes.readiness());
    if (path === '/metrics') return [200, await probes.metrics(), Registry.PROMETHEUS_CONTENT_TYPE];
    return [404, 'This port serves /healthz, /readyz and /metrics.\n'];
  };
  const server = createServer((request, response) => {
    void route(request.url?.split('?')[0])
      .catch((error: Error): Reply => [500, `${error.message}\n`])
      .then(([status, body, contentType = 'text/plain; charset=utf-8']) =>
        response.writeHead(status, { 'content-type': contentType }).end(body),
      );
  });
  await once(server.listen(address), 'listening');
  return server;
}

function report(checks: readonly Check[]): Reply {
  const lines = checks.map(
    ({ name, passed, detail }) => `[${passed ? '+' : '-'}] ${name}: ${detail ?? 'ok'}\n`,
  );
  return [checks.every(({ passed }) => passed) ? 200 : 503, lines.join('')];
}
