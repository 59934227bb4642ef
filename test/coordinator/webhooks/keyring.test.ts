import assert from 'node:assert/strict';
import { X509Certificate } from 'node:crypto';
import { issue } from '../../../src/coordinator/webhooks/certificate.ts';
import { caBundle, readKeyring, rotate, secretData } from '../../../src/coordinator/webhooks/keyring.ts';

const host = 'berth-coordinator.berth-system.svc';
const DAY = 24 * 3600_000;
const START = Date.UTC(2030, 0, 1);
const trusts = (keyring, { cert }) => Buffer.from(caBundle(keyring), 'base64').toString().includes(cert);
const step = (keyring, days, nextIsTrusted = false) =>
  rotate(keyring, { host, now: START + days * DAY, nextIsTrusted });

describe("the webhook's keyring", () => {
  it('starts with a certificate for the Service, and survives the Secret', async () => {
    const keyring = await step(readKeyring(undefined), 0);
    assert.equal(new X509Certificate(keyring.current.cert).checkHost(host), host);
    assert.deepEqual(readKeyring({ data: secretData(keyring) }), keyring);
  });

  it('has a successor trusted before it is served, and its predecessor after', async () => {
    const first = await step(readKeyring(undefined), 0);
    assert.equal(await step(first, 240), undefined);

    const staged = await step(first, 245);
    assert.deepEqual(staged.current, first.current);
    assert.ok(staged.next.cert && trusts(staged, staged.next));
    assert.equal(await step(staged, 245), undefined);

    const promoted = await step(staged, 245, true);
    assert.deepEqual(promoted.current, staged.next);
    assert.ok(trusts(promoted, first.current));
    assert.equal(await step(promoted, 245, true), undefined);
  });

  it('replaces at once a certificate that cannot work', async () => {
    const [good, other] = [await issue(host, START), await issue(host, START)];
    for (const current of [
      await issue(host, START - 400 * DAY),
      await issue(host, START + 10 * DAY),
      await issue('elsewhere.svc', START),
      { cert: good.cert, key: other.key },
      { cert: 'rubbish', key: good.key },
    ]) {
      const rotated = await step({ ...readKeyring(undefined), current }, 0);
      assert.notEqual(rotated.current.cert, current.cert);
      assert.equal(await step(rotated, 0), undefined);
    }
  });
});
