import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { type Check, liveness, readiness } from './checks.ts';
import type { Metrics } from './metrics.ts';
import type { AgentState } from './state.ts';

export interface ListenAddress {
  /** Absent for every interface. */
  host?: string;
  port: number;
}

type Reply = [status: number, body: string, contentType?: string];

export async function serveHttp(
  address: ListenAddress,
  state: () => AgentState,
  metrics: Metrics,
): Promise<Server> {
  const route = async (path: string | undefined): Promise<Reply> => {
    if (path === '/healthz') return report(liveness(state()));
    if (path === '/readyz') return report(readiness(state()));
    if (path === '/metrics') return [200, await metrics.render(state()), metrics.contentType];
    return [404, 'The agent serves /healthz, /readyz and /metrics.\n'];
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
