import assert from 'node:assert/strict';
import { rmSync, symlinkSync } from 'node:fs';
import { skipAhead, wedge } from '../../support/machine.ts';
import {
  assertOnlyUsersLabelsUnknown,
  factsOf,
  hostWith,
  NFD,
  pciFunction,
  summaryOf,
  x86Cpuinfo,
} from './trees.ts';
import { ETC, watchHost, write } from './watched.ts';

const machine = {
  ...pciFunction('0000:00:02.0', { class: '0x030000', vendor: '0x8086', device: '0x46a6' }),
  ...pciFunction('0000:01:00.0', { class: '0x020700', vendor: '0x15b3', device: '0x101b' }),
  'proc/modules': 'i915 1\nib_uverbs 1\nrdma_ucm 1\n',
};
const GPU = `${NFD}pci-0300_8086.present`;
const SSD = `${NFD}storage-nonrotationaldisk`;
const rule = (name, value) => `[{name: r, labels: {${name}: ${value}}}]`;
const labelsUnder = async (workerConfig, files) =>
  Object.keys((await factsOf(hostWith({ ...machine, ...files }), { workerConfig })).labels);

describe("the worker's configuration", () => {
  it('chooses the sources of labels and of features apart', async () => {
    assert.deepEqual(await labelsUnder(undefined), [GPU, 'rdma.capable', 'rdma.available']);
    assert.deepEqual(await labelsUnder('core: {labelSources: [all, -pci]}'), [
      'rdma.capable',
      'rdma.available',
    ]);
    assert.deepEqual(await labelsUnder('core: {featureSources: [all, -pci]}'), ['rdma.available']);
  });

  it('matches labelWhiteList against the name without its domain', async () => {
    const files = { [`${ETC}/features.d/a`]: 'vendor.io/pci-x\npci.io/y' };
    assert.deepEqual(await labelsUnder('core: {labelWhiteList: ^pci}', files), [GPU, 'vendor.io/pci-x']);
  });

  it('hides noPublishFeatures from later rules, but not from labels and custom rules', async () => {
    const workerConfig = 'core: {noPublishFeatures: [pci.*, kernel.loadedmodule, usb]}';
    const { features, labels } = await factsOf(hostWith(machine), { workerConfig });
    assert.deepEqual(
      [features.instances['pci.device'], features.flags, features.instances['usb.device']],
      [undefined, {}, []],
    );
    assert.deepEqual(Object.keys(labels), [GPU, 'rdma.capable', 'rdma.available']);
  });

  it("is the host's file unless one is given", async () => {
    const files = { [`${ETC}/nfd-worker.conf`]: 'core: {labelSources: [pci]}' };
    assert.deepEqual(await labelsUnder(undefined, files), [GPU]);
    assert.equal((await labelsUnder('', files)).length, 3);
  });

  it('has its unknown keys reported', async () => {
    const { problems } = await summaryOf(hostWith({}), { workerConfig: 'core: {labelSource: [pci]}' });
    assert.deepEqual(problems, [
      { source: 'worker', message: 'the worker configuration: ignoring core.labelSource' },
    ]);
  });

  for (const [workerConfig, problems] of [
    ['core: {noPublish: true}', []],
    [
      'core: {labelSources: pci}',
      ['the worker configuration: core.labelSources: expected a list, found "pci"'],
    ],
  ]) {
    it(`leaves every feature label as it is under ${workerConfig}`, async () => {
      const summary = await summaryOf(hostWith(machine), { workerConfig });
      const { labels, unknownLabels, unknownFeatures } = summary.facts;
      assert.deepEqual([labels, unknownLabels, unknownFeatures, summary.pending], [{}, [''], [''], []]);
      assert.deepEqual(
        summary.problems.map(({ message }) => message),
        problems,
      );
    });
  }

  it("has no effect on Intel's labels", async () => {
    const host = hostWith({
      ...machine,
      ...x86Cpuinfo({ flags: 'sgx sgx_lc' }),
      'usr/src/linux/.config': 'CONFIG_X86_SGX=y\n',
      'boot/other': 'CONFIG_HZ=100\n',
    });
    const { labels } = await summaryOf(host);
    assert.deepEqual(
      [labels[`intel.${NFD}gpu`], labels[`intel.${NFD}sgx`], labels[GPU]],
      ['true', 'true', undefined],
    );
    for (const workerConfig of [
      'core: {featureSources: [], labelSources: [], labelWhiteList: x, noPublish: true}',
      'sources: {kernel: {kconfigFile: /boot/other}}',
      'core: [',
    ]) {
      const summary = await summaryOf(host, { workerConfig });
      assert.deepEqual([summary.labels, summary.unknownLabels], [labels, []], workerConfig);
    }
  });

  it('sets how often the sources are read', async () => {
    const host = hostWith({});
    const [often, once] = [
      await watchHost(host, { workerConfig: 'core: {sleepInterval: 5s}' }),
      await watchHost(host, { workerConfig: 'core: {sleepInterval: 0}' }),
    ].map(({ monitor }) => monitor);
    write(host, 'sys/block/nvme0n1/queue/rotational', '0');
    const after = async (monitor, ms) => {
      skipAhead(ms);
      await monitor.tick();
      return monitor.summary.facts.labels[SSD];
    };
    assert.deepEqual(
      [await after(often, 0), await after(often, 5000), await after(once, 3_600_000)],
      [undefined, 'true', undefined],
    );
  });
});

describe('a change of configuration', () => {
  it('leaves the features pending until they have been read under the last one', async () => {
    const { monitor, summaries, announced } = await watchHost(hostWith(machine));
    summaries.length = 0;
    monitor.configure({ workerConfig: 'core: {labelSources: [custom]}' });
    monitor.configure({ workerConfig: 'core: {labelSources: [pci]}' });
    assert.deepEqual([monitor.summary.pending, monitor.summary.facts.labels], [['features'], {}]);

    await announced(({ pending }) => assert.deepEqual(pending, []));
    for (const { facts } of summaries.filter(({ pending }) => pending.length === 0)) {
      assert.deepEqual(facts.labels, { [GPU]: 'true' });
    }
    monitor.configure({ workerConfig: 'core: {labelSources: [pci]}' });
    assert.deepEqual(monitor.summary.pending, []);
  });

  it('that changes nothing, like a pass that finds nothing new, keeps the same facts', async () => {
    const { monitor, summaries, announced } = await watchHost(hostWith(machine));
    const { facts } = monitor.summary;
    summaries.length = 0;
    skipAhead(60_000);
    await monitor.tick();
    assert.deepEqual(summaries, []);

    monitor.configure({ workerConfig: 'core: {sleepInterval: 5m}' });
    await announced(({ pending }) => assert.deepEqual(pending, []));
    assert.equal(monitor.summary.facts, facts);
  });
});

describe('a source that hangs', () => {
  it('becomes unknown, and holds up no other', async () => {
    const host = hostWith({ ...machine, 'sys/block/sda/queue/rotational': '0' });
    const { monitor, until, announced } = await watchHost(host);
    const release = wedge(host, '/sys/block/sda/queue/rotational');
    write(host, 'sys/bus/nd/devices/dax0.0/devtype', 'nd_dax');
    skipAhead(60_000);
    await until(({ facts }) => assert.ok(facts.labels[`${NFD}memory-nv.dax`]));

    skipAhead(11_000);
    void monitor.tick();
    write(host, `${ETC}/features.d/a`, 'a');
    await announced(({ facts, troubled }) => {
      assert.deepEqual(
        [facts.unknownFeatures, facts.unknownLabels, troubled],
        [['storage.'], [`${NFD}storage-`], ['features']],
      );
      assert.deepEqual([facts.labels.a, facts.labels[GPU]], ['true', 'true']);
    });
    release();
    await announced(({ troubled }) => assert.deepEqual(troubled, []));
  });
});

describe('custom rules', () => {
  it('run in order, and lose to features.d', async () => {
    const steps = [
      [{}, {}, 'true'],
      [{}, { workerConfig: `sources: {custom: ${rule('rdma.capable', 'config')}}` }, 'config'],
      [{}, { customRules: rule('rdma.capable', 'given') }, 'given'],
      [{ [`${ETC}/custom.d/a`]: rule('rdma.capable', 'file') }, {}, 'file'],
      [{ [`${ETC}/custom.d/b/a`]: rule('rdma.capable', 'folder') }, {}, 'folder'],
      [
        { [`${ETC}/custom.d/c/d/a`]: rule('rdma.capable', 'deep'), [`${ETC}/custom.d/b/.z`]: '[' },
        {},
        'folder',
      ],
      [{ [`${ETC}/features.d/a`]: 'rdma.capable=local' }, {}, 'local'],
    ];
    const [files, texts] = [{ ...machine }, {}];
    for (const [moreFiles, moreTexts, expected] of steps) {
      const { facts, problems } = await summaryOf(
        hostWith(Object.assign(files, moreFiles)),
        Object.assign(texts, moreTexts),
      );
      assert.deepEqual([facts.labels['rdma.capable'], problems], [expected, []]);
    }
  });

  it('are read from a mounted ConfigMap', async () => {
    const host = hostWith({ [`${ETC}/custom.d/..2030_01/a.conf`]: rule('a', 'b') });
    symlinkSync('..2030_01', host.locate(`/${ETC}/custom.d/..data`));
    symlinkSync('..data/a.conf', host.locate(`/${ETC}/custom.d/a.conf`));
    const { facts, problems } = await summaryOf(host);
    assert.deepEqual([facts.labels, problems], [{ a: 'b' }, []]);
  });

  it('stay in force when their file is broken, and go with it', async () => {
    const host = hostWith({ [`${ETC}/custom.d/a`]: rule('a', 'b') });
    const { monitor } = await watchHost(host);
    const nextPass = async () => {
      skipAhead(60_000);
      await monitor.tick();
      return monitor.summary;
    };
    write(host, `${ETC}/custom.d/a`, '[{name: r, lables: {a: c}}]');
    const { facts, problems } = await nextPass();
    assert.deepEqual([facts.labels, facts.unknownLabels], [{ a: 'b' }, []]);
    assert.deepEqual(problems, [
      { source: 'custom', message: `/${ETC}/custom.d/a: not understood: [0].lables` },
    ]);
    assertOnlyUsersLabelsUnknown(await factsOf(host));

    rmSync(host.locate(`/${ETC}/custom.d/a`));
    assert.deepEqual((await nextPass()).facts.labels, {});
  });

  it('have their idle parts and misspelt features reported, and still run', async () => {
    const misspelt = '[{name: m, matchFeatures: [{feature: kernel.loadedmodules}]}]';
    const host = hostWith({
      [`${ETC}/custom.d/a`]: `${rule('a', 'b')}\n---\n${rule('c', 'd')}`,
      [`${ETC}/custom.d/b`]: '[{name: empty, matchOn: [{loadedKMod: }]}, {name: all, matchOn: []}]',
      [`${ETC}/custom.d/c`]: misspelt,
    });
    const { facts, problems } = await summaryOf(host, { workerConfig: `sources: {custom: ${misspelt}}` });
    assert.deepEqual([facts.labels, facts.unknownLabels], [{ a: 'b', 'custom-all': 'true' }, []]);
    const expected = [
      /configuration: rule "m": matchFeatures\[0\].feature: .*did you mean kernel.loadedmodule\?/,
      /custom.d\/a: ignoring the document from line 2/,
      /custom.d\/b: ignoring \[0\].matchOn\[0\] \(it has no condition\)/,
      /custom.d\/c: rule "m": .*did you mean/,
    ];
    assert.equal(problems.length, expected.length);
    expected.forEach((pattern, index) => assert.match(problems[index].message, pattern));
  });

  it('hold a label that a later, undecided rule might replace', async () => {
    const customRules = `
      - {name: usual, labels: {tier: low}}
      - {name: better, labels: {tier: high}, matchFeatures: [{feature: cpu.cpuid, matchExpressions: [LAM]}]}`;
    const { labels, heldLabels } = await factsOf(hostWith(x86Cpuinfo()), { customRules });
    assert.deepEqual([labels.tier, heldLabels], [undefined, { tier: 'low' }]);
  });

  it('have a verdict with reasons for one look, and none in the agent', async () => {
    const host = hostWith(machine);
    const [{ rule: name, outcome, reasons }] = (await factsOf(host)).verdicts;
    assert.deepEqual([name, outcome], ['rdma.capable', 'matched']);
    assert.match(reasons[0], /pci.device/);
    assert.equal((await watchHost(host)).monitor.summary.facts.verdicts, undefined);
  });

  it('that were given and do not parse hold every label but the built-in ones', async () => {
    const { facts, problems } = await summaryOf(hostWith(machine), { customRules: 'name: a' });
    assert.equal(facts.labels[GPU], 'true');
    assertOnlyUsersLabelsUnknown(facts);
    assert.match(problems[0].message, /expected a list, found a map/);
  });
});
