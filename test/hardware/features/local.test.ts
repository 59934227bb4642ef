import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs, { renameSync, rmSync, symlinkSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { skipAhead } from '../../support/machine.ts';
import { assertOnlyUsersLabelsUnknown, factsOf, hostWith, NFD, summaryOf } from './trees.ts';
import { ETC, watchHost, write } from './watched.ts';

const FOLDER = `${ETC}/features.d`;
const OVERSIZED = `a=1\n${'#'.repeat(65_533)}`;
const labelled =
  (expected) =>
  ({ facts }) =>
    assert.deepEqual(facts.labels, expected);

describe('features.d', () => {
  it('is read by name, without dot files, folders or pipes', async () => {
    const host = hostWith({
      [`${FOLDER}/b`]: 'shared=b\nvendor.io/x\n# +no-label\nquiet=1\n',
      [`${FOLDER}/a`]: 'shared=a\n__proto__=1\n',
      [`${FOLDER}/.c`]: 'shared=c\n',
      [`${FOLDER}/d/e`]: 'shared=e\n',
    });
    execFileSync('mkfifo', [host.locate(`/${FOLDER}/pipe`)]);
    const { facts, problems } = await summaryOf(host);
    assert.deepEqual(facts.labels, { shared: 'b', 'vendor.io/x': 'true' });
    assert.match(problems[0].message, /__proto__" is dropped: its key/);
    const labels = { ...facts.labels, ['__proto__']: '1' };
    assert.deepEqual(facts.features.attributes['local.label'], labels);
    assert.deepEqual(facts.features.attributes['local.feature'], { ...labels, quiet: '1' });
  });

  it('takes a file of exactly 65536 bytes', async () => {
    assert.deepEqual((await factsOf(hostWith({ [`${FOLDER}/a`]: OVERSIZED.slice(0, -1) }))).labels, {
      a: '1',
    });
  });

  it('announces each change without a tick, from before the folder exists to after it is replaced', async () => {
    const host = hostWith({});
    const at = (name) => host.locate(`/${FOLDER}${name}`);
    const { announced } = await watchHost(host);

    write(host, `${FOLDER}/a`, 'a=1');
    await announced(labelled({ a: '1' }));
    write(host, `${FOLDER}/a`, 'a=2');
    await announced(labelled({ a: '2' }));
    write(host, `${FOLDER}/.b`, 'b');
    renameSync(at('/.b'), at('/b'));
    await announced(labelled({ a: '2', b: 'true' }));
    rmSync(at('/a'));
    await announced(labelled({ b: 'true' }));
    renameSync(host.locate('/etc/kubernetes'), host.locate('/etc/old'));
    await announced(labelled({}));
    write(host, `${FOLDER}/c`, 'c');
    await announced(labelled({ c: 'true' }));
    write(host, `${FOLDER}/c`, 'd');
    await announced(labelled({ d: 'true' }));
  });

  it('is the only source read again when a file changes', async () => {
    const host = hostWith({});
    const { announced } = await watchHost(host);
    write(host, 'sys/block/nvme0n1/queue/rotational', '0');
    write(host, `${FOLDER}/a`, 'a');
    await announced(labelled({ a: 'true' }));
  });

  it('is polled too, which finds a change behind a link', async () => {
    const host = hostWith({ 'usr/share/labels': 'a=1', [`${FOLDER}/.keep`]: '' });
    symlinkSync('/usr/share/labels', host.locate(`/${FOLDER}/a`));
    const { monitor } = await watchHost(host);
    write(host, 'usr/share/labels', 'a=2');
    skipAhead(60_000);
    await monitor.tick();
    labelled({ a: '2' })(monitor.summary);
  });

  it('is read at every tick while the kernel refuses a watch', async () => {
    const { watch } = fs;
    fs.watch = () => {
      throw Object.assign(new Error('no watch is left'), { code: 'ENOSPC' });
    };
    syncBuiltinESMExports();
    try {
      const host = hostWith({});
      const { monitor } = await watchHost(host);
      write(host, `${FOLDER}/a`, 'a');
      await monitor.tick();
      labelled({ a: 'true' })(monitor.summary);
    } finally {
      fs.watch = watch;
      syncBuiltinESMExports();
    }
  });

  it('takes a dangling link for no file', async () => {
    const host = hostWith({ [`${FOLDER}/good`]: 'good' });
    symlinkSync('/etc/gone', host.locate(`/${FOLDER}/old`));
    const { facts, problems } = await summaryOf(host);
    assert.deepEqual([facts.labels, facts.unknownLabels, problems], [{ good: 'true' }, [], []]);
  });

  it("loses only its invalid labels, which replace no other source's", async () => {
    const host = hostWith({
      'etc/os-release': 'ID=sles',
      [`${ETC}/custom.d/a`]: `[{name: r, labels: {tier: standard, ${NFD}system-os_release.ID: '@x'}}]`,
      [`${FOLDER}/a`]: 'rack=r1\ntier=very fast\nref=@system.osrelease.ID\nboard=Jetson\0\n',
    });
    const { facts, problems } = await summaryOf(host);
    assert.deepEqual(facts.labels, { [`${NFD}system-os_release.ID`]: 'sles', tier: 'standard', rack: 'r1' });
    assert.deepEqual(
      problems.map(({ source, message }) => [source, /io\/(.*?)" is dropped: its value/.exec(message)[1]]),
      [
        ['custom', 'system-os_release.ID'],
        ['local', 'tier'],
        ['local', 'ref'],
        ['local', 'board'],
      ],
    );
  });

  it('drops an entry when it expires', async () => {
    const host = hostWith({});
    const { announced } = await watchHost(host);
    const expiry = new Date(Date.now() + 150);
    write(host, `${FOLDER}/a`, `stays\n# +expiry-time=${expiry.toISOString()}\ngoes\n`);
    await announced(labelled({ stays: 'true' }));
    assert.ok(Date.now() >= expiry.getTime());
  });

  it("calls only a file's own labels unknown once it cannot be read, until it is removed", async () => {
    const host = hostWith({ [`${FOLDER}/1`]: 'a=0\nother', [`${FOLDER}/2`]: 'a=1' });
    const { announced, monitor } = await watchHost(host);
    write(host, `${FOLDER}/2`, OVERSIZED);
    await announced(labelled({ other: 'true' }));
    const { facts, problems } = monitor.summary;
    assert.deepEqual([facts.unknownLabels, facts.unknownFeatures], [[`${NFD}a`], []]);
    assert.deepEqual(facts.unknownElements['local.feature'], new Set(['a']));
    assert.match(problems[0].message, /features.d\/2 is over the limit of 65536 bytes/);

    rmSync(host.locate(`/${FOLDER}/2`));
    await announced(labelled({ a: '0', other: 'true' }));
    assert.deepEqual(monitor.summary.facts.unknownLabels, []);
  });

  for (const [kind, make, message] of [
    ['oversized', (host) => write(host, `${FOLDER}/bad`, OVERSIZED), /over the limit/],
    ['in UTF-16', (host) => write(host, `${FOLDER}/bad`, Buffer.from('a=1', 'utf16le')), /is in UTF-16/],
    [
      'in UTF-16 with a mark',
      (host) => write(host, `${FOLDER}/bad`, Buffer.from('\uFEFFa', 'utf16le').swap16()),
      /is in UTF-16/,
    ],
    [
      'a link out of sight',
      (host) => symlinkSync('/var/x', host.locate(`/${FOLDER}/bad`)),
      /bad links to \/var\/x, which is not mounted/,
    ],
    ['a loop of links', (host) => symlinkSync('bad', host.locate(`/${FOLDER}/bad`)), /ELOOP/],
  ]) {
    it(`holds every label but the built-in ones while a file that it has never read is ${kind}`, async () => {
      const host = hostWith({ [`${FOLDER}/good`]: 'good' });
      make(host);
      const customRules = `
        - {name: a, labels: {seen: x}, matchFeatures: [{feature: local.label, matchExpressions: [good]}]}
        - {name: b, labels: {unseen: x}, matchFeatures: [{feature: local.feature, matchExpressions: [other]}]}`;
      const { facts, problems } = await summaryOf(host, { customRules });
      assert.deepEqual(facts.labels, { good: 'true', seen: 'x' });
      assertOnlyUsersLabelsUnknown(facts);
      assert.deepEqual(
        facts.verdicts.slice(-2).map(({ outcome }) => outcome),
        ['matched', 'undecided'],
      );
      assert.match(problems[0].message, message);
    });
  }
});
