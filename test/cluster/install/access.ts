import assert from 'node:assert/strict';
import { request } from 'node:https';
import { labEntries } from '../../support/lab-client.ts';

let entries;

/** Calls the API server with a token, or as the administrator. A PATCH is a merge patch unless `type` says otherwise. */
export async function call(token, method, path, body, type = 'merge-patch+json') {
  const { cluster, admin } = await (entries ??= labEntries());
  const headers = {
    authorization: `Bearer ${token ?? admin.token}`,
    'content-type': `application/${method === 'PATCH' ? type : 'json'}`,
  };
  const ca = Buffer.from(cluster['certificate-authority-data'], 'base64');
  const response = await new Promise((resolve, reject) => {
    request(cluster.server + path, { method, headers, ca }, resolve)
      .on('error', reject)
      .end(body && JSON.stringify(body));
  });
  const answer = JSON.parse(Buffer.concat(await response.toArray()).toString());
  if (response.statusCode >= 300) throw new Error(`${response.statusCode} ${answer.message}`);
  return answer;
}

export const asAdmin = (...args) => call(undefined, ...args);

export const dryRun = (path) => `${path}${path.includes('?') ? '&' : '?'}dryRun=All`;

/** Fails unless the request is forbidden, with this text in the reason. */
export function refused(attempt, reason) {
  return assert.rejects(attempt, ({ message }) => {
    assert.ok(
      message.startsWith('403 ') && message.includes(reason),
      `expected "${reason}", got: ${message}`,
    );
    return true;
  });
}
