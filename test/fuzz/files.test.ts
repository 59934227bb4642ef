// The parsers of files that users and other programs write.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { parse, stringify } from 'yaml';
import { Records } from '../../src/agent/dra/records.ts';
import { CHECKPOINT, readCheckpoint, readRegistered } from '../../src/agent/kubelet/checkpoint.ts';
import { readTopologyManager } from '../../src/agent/topology/kubelet-config.ts';
import { SETTINGS } from '../../src/api/berth/names.ts';
import { readQueueConfig } from '../../src/api/kueue/config-file.ts';
import { parseYaml, valueOf } from '../../src/api/yaml.ts';
import { readRuleObjects } from '../../src/cli/inspect/objects.ts';
import { readManifests } from '../../src/cli/jobs/manifests.ts';
import { translateNfd } from '../../src/cli/handover/nfd-values.ts';
import { readAocx, readGbs } from '../../src/hardware/devices/intel/fpga/bitstream.ts';
import { spanOfBytes } from '../../src/hardware/devices/intel/fpga/elf.ts';
import { parseLayouts } from '../../src/hardware/devices/intel/idxd/config.ts';
import { parseQatConfig } from '../../src/hardware/devices/intel/qat/config.ts';
import { readBlockYaml } from '../../src/hardware/devices/nvidia/block-yaml.ts';
import { parseNvidiaFile } from '../../src/hardware/devices/nvidia/config-file.ts';
import { readNamedConfig } from '../../src/hardware/features/kernel-config.ts';
import { Host } from '../../src/hardware/host.ts';
import { readInstall } from '../../src/modules/settings.ts';
import { StateFile } from '../../src/process/state-file.ts';
import { parseMasterConfig } from '../../src/rules/master.ts';
import { parseWorkerConfig } from '../../src/rules/worker/config.ts';
import { parseCustomRules } from '../../src/rules/worker/custom.ts';
import { parseFeatureFile } from '../../src/rules/worker/feature-file.ts';
import { aocxFile } from '../support/bitstreams.ts';
import { scratchDirectory } from '../support/scratch.ts';
import {
  damaged,
  DEFECT,
  fuzz,
  fuzzAsync,
  mistyped,
  nestedText,
  oneOf,
  rethrowDefect,
  unlessRefused,
} from './support.ts';

const asJson = (...seeds) =>
  fc.oneof(
    damaged(...seeds.map((seed) => JSON.stringify(seed))),
    mistyped(...seeds).map((value) => JSON.stringify(value)),
    mistyped(...seeds).map((value) =>
      JSON.stringify(value).replace(/null|true|\[\]|\{\}|"x"/, nestedText(20_000)),
    ),
  );
const asYaml = (...seeds) => fc.oneof(damaged(...seeds.map((seed) => stringify(seed))), asJson(...seeds));
const hostWith = (path, content) => new Host(scratchDirectory({ [path]: content }));

const matchFeatures = [
  {
    feature: 'pci.device',
    matchExpressions: { vendor: { op: 'InRegexp', value: ['^10'] } },
    matchName: { op: 'Exists' },
  },
];
const rule = {
  name: 'r',
  labels: { a: 'b' },
  labelsTemplate: '{{len .pci.device}}',
  matchFeatures,
  matchAny: [{ matchFeatures }],
};
const olderRule = {
  name: 'old',
  value: 'v',
  matchOn: [{ pciId: { vendor: ['8086'] }, kConfig: ['A=y'], nodename: ['n.*'] }],
};
const worker = {
  core: { sleepInterval: '60s', labelSources: ['all', '-usb'], labelWhiteList: '^a', noPublish: false },
  sources: {
    pci: { deviceClassWhitelist: ['0200'] },
    custom: [rule],
    fake: { instanceFeatures: [{ a: 'b' }] },
  },
};
const master = {
  enableTaints: true,
  denyLabelNs: ['*.a.io'],
  labelWhiteList: '^a',
  restrictions: { disableLabels: false },
};
const nvidia = {
  version: 'v1',
  flags: { migStrategy: 'mixed', plugin: { deviceListStrategy: ['envvar'] } },
  sharing: { timeSlicing: { resources: [{ name: 'nvidia.com/gpu', replicas: 4, devices: 'all' }] } },
};
const kueue = {
  apiVersion: 'config.kueue.x-k8s.io/v1beta2',
  kind: 'Configuration',
  waitForPodsReady: { timeout: '5m', requeuingStrategy: { backoffLimitCount: 3 } },
  integrations: { frameworks: ['batch/job'], externalFrameworks: ['Foo.v1.example.com'] },
  managedJobsNamespaceSelector: { matchExpressions: [{ key: 'a', operator: 'In', values: ['b'] }] },
  resources: {
    transformations: [{ input: 'example.com/a', strategy: 'Replace', outputs: { 'example.com/b': '2' } }],
  },
  featureGates: { TopologyAwareScheduling: true },
};
const queue = {
  dev: 'wqX.0',
  mode: 'dedicated',
  size: 16,
  group_id: 0,
  priority: 10,
  type: 'user',
  name: 'appX',
};
const dsa = [
  {
    dev: 'dsaX',
    groups: [
      { dev: 'groupX.0', grouped_workqueues: [queue], grouped_engines: [{ dev: 'engineX.0', group_id: 0 }] },
    ],
  },
];

describe('fuzzed files', () => {
  const readers = {
    "NFD's worker configuration": [worker, parseWorkerConfig],
    'custom rules': [[rule, olderRule], parseCustomRules],
    "NFD's master configuration": [
      master,
      (text) => parseMasterConfig(translateNfd([], { 'nfd-master.conf': text }).values.master),
    ],
    "NVIDIA's configuration": [nvidia, parseNvidiaFile],
    "Kueue's configuration": [kueue, readQueueConfig],
    "accel-config's file": [dsa, (text) => parseLayouts({ name: 'dsa.conf', text }, 'dsa', 0), asJson],
    "Berth's settings": [
      { queues: { enabled: true, config: {} } },
      (text) => readInstall({ data: { [SETTINGS.key]: text } }),
      asJson,
    ],
  };
  for (const [what, [seed, read, written = asYaml]] of Object.entries(readers)) {
    it(`${what}: read or refused`, () => {
      read(JSON.stringify(seed));
      fuzz(written(seed), (text) => unlessRefused(() => read(text)), 30, 2);
    });
  }

  it('qat.conf: read or refused', () => {
    fuzz(damaged('ServicesEnabled=sym;asym\nAutoresetEnabled=on\n'), (text) =>
      unlessRefused(() => parseQatConfig({ name: 'qat.conf', text })),
    );
  });

  it('a feature file is never refused, and gives back the entries that were printed', () => {
    fuzz(damaged('a=b\n# +no-label\nc\n# +expiry-time=2030-01-31T12:00:00Z\nd=e\n'), (text) =>
      parseFeatureFile(text, 0),
    );
    const entries = fc.dictionary(fc.stringMatching(/^[\w./]+$/), fc.stringMatching(/^[!-~]*$/));
    fuzz(fc.tuple(entries, fc.constantFrom('\n', '\r\n')), ([labels, end]) => {
      const text = Object.entries(labels)
        .map((entry) => entry.join('=') + end)
        .join('');
      assert.deepEqual([...parseFeatureFile(text, 0).label], Object.entries(labels));
    });
  });

  it("a kernel's configuration gives back the options that were printed", async () => {
    const options = fc.dictionary(fc.stringMatching(/^[A-Z][A-Z\d_]*$/), fc.stringMatching(/^[\w =/-]*$/));
    const check = async ([expected, name]) => {
      const text = Object.entries(expected)
        .map(([key, value]) => `# CONFIG_NO is not set\nCONFIG_${key}="${value}"\n`)
        .join('');
      const host = hostWith(name, name.endsWith('.gz') ? gzipSync(text) : text);
      assert.deepEqual(await readNamedConfig(host, name), { ...expected });
    };
    await fuzzAsync(fc.tuple(options, oneOf('config config.gz')), check, 20, 20);
  });

  it('YAML within the limits is read as the library reads it', () => {
    fuzz(
      damaged('a: &x [1, {b: "c"}]\nd:\n  - *x\n  - |\n    e\nf: {g: *x}\n'),
      (text) => {
        const documents = parseYaml(text, {});
        const value = documents.length === 1 ? unlessRefused(() => [valueOf(documents[0])]) : undefined;
        if (value) assert.deepEqual(value[0], parse(text, { logLevel: 'error', maxAliasCount: -1 }));
      },
      50,
      2,
    );
  });

  it('the quick reader of CDI specs agrees with the library, or leaves the text to it', () => {
    const spec =
      '---\nkind: nvidia.com/gpu\ndevices:\n- name: "0"\n  edits:\n    args:\n      - --link\n      - ../a::/b\n';
    assert.ok(readBlockYaml(spec));
    fuzz(
      damaged(spec),
      (text) => {
        const quick = readBlockYaml(text);
        if (quick !== undefined)
          assert.deepEqual(quick, parse(text, { schema: 'failsafe', logLevel: 'error' }));
      },
      200,
    );
  });

  it("the command line's manifests and rules: read or refused", async () => {
    const metadata = { name: 'a', labels: { 'nfd.node.kubernetes.io/node-name': 'node' } };
    const job = {
      apiVersion: 'kaiwo.silogen.ai/v1alpha1',
      kind: 'KaiwoJob',
      metadata,
      spec: { gpus: 1, env: [{ name: 'A' }] },
    };
    const nfd = (kind, spec) => ({ apiVersion: 'nfd.k8s-sigs.io/v1alpha1', kind, metadata, spec });
    const rules = [nfd('NodeFeatureRule', { rules: [rule] }), nfd('NodeFeature', { labels: { a: 'b' } })];
    for (const [read, seeds] of [
      [readManifests, [job, { apiVersion: 'v1', kind: 'List', items: [job] }]],
      [(files) => readRuleObjects(files, 'node'), rules],
    ]) {
      const readText = (text) => read([`${scratchDirectory({ file: text })}/file`]);
      for (const seed of seeds) await readText(stringify(seed));
      await fuzzAsync(asYaml(...seeds), (text) => readText(text).then(() => {}, rethrowDefect), 20, 5);
    }
  });

  it('a bitstream: read or refused', () => {
    const described = {
      'afu-image': { 'interface-uuid': 'a', 'accelerator-clusters': [{ 'accelerator-type-uuid': 'b' }] },
    };
    const gbsOf = (text) => {
      const header = Buffer.from('XeonFPGA\xb7GBSv001....', 'latin1');
      header.writeUInt32LE(Buffer.byteLength(text), 16);
      return Buffer.concat([header, Buffer.from(`${text}image`)]);
    };
    fuzz(asJson(described), (text) => unlessRefused(() => readGbs(spanOfBytes(gbsOf(text)))));
    const gbs = gbsOf(JSON.stringify(described));
    for (const [read, file] of [
      [readGbs, gbs],
      [readAocx, aocxFile(gbs, 'c', 32)],
      [readAocx, aocxFile(gbs, 'c', 64)],
    ]) {
      assert.equal(read(spanOfBytes(file)).image.toString(), 'image');
      const place = fc.noBias(fc.nat(file.length - 1));
      fuzz(
        fc.tuple(fc.array(fc.tuple(place, fc.nat(255))), fc.option(place, { nil: undefined, freq: 2 })),
        ([edits, end]) => {
          const bytes = Buffer.from(file);
          for (const [at, byte] of edits) bytes[at] = byte;
          unlessRefused(() => read(spanOfBytes(bytes.subarray(0, end))));
        },
      );
    }
  });

  it("the kubelet's configuration: read or refused", async () => {
    const seed = {
      topologyManagerPolicy: 'restricted',
      topologyManagerScope: 'pod',
      featureGates: { A: true },
    };
    const read = (text) =>
      readTopologyManager({
        files: hostWith('config', text),
        path: (flag) => (flag === 'config' ? '/config' : undefined),
        flag() {},
      });
    assert.deepEqual(await read(stringify(seed)), { policy: 'restricted', scope: 'pod' });
    await fuzzAsync(asYaml(seed), (text) => read(text).then(() => {}, rethrowDefect), 20, 5);
  });

  it("the kubelet's checkpoint: read or refused", () => {
    const entry = { PodUID: 'u', ContainerName: 'c', ResourceName: 'a/b', DeviceIDs: { 0: ['d'] } };
    const checkpoint = { Data: { PodDeviceEntries: [entry], RegisteredDevices: { 'a/b': ['d'] } } };
    fuzz(
      asJson(checkpoint),
      (text) => {
        const host = hostWith(CHECKPOINT, text);
        unlessRefused(() => readCheckpoint(host));
        for (const ids of Object.values(unlessRefused(() => readRegistered(host)) ?? {}))
          assert.ok(ids === null || Array.isArray(ids), 'no list');
      },
      50,
      10,
    );
  });

  it('saved state opens as it was saved, or is set aside with a reason', () => {
    const content = { holdings: [{ id: 'a', replicas: 2 }] };
    const host = hostWith('state', '');
    const open = (at, warn) => new StateFile(at, { path: '/state', format: 1 }, { warn });
    open(host, assert.fail).save(content);
    fuzz(
      asJson(JSON.parse(readFileSync(host.locate('/state'), 'utf8'))),
      (text) => {
        let reason;
        const loaded = open(hostWith('state', text), (fields) => (reason = fields.reason)).load();
        if (loaded) assert.deepEqual(loaded, content);
        else assert.doesNotMatch(reason, DEFECT);
      },
      50,
      10,
    );

    const device = { name: 'a', hardware: 'a', terms: { place: 'p', replicas: 1 } };
    fuzz(
      asJson({ format: 1, claims: [{ uid: 'u', devices: [{ ...device, cdi: [] }] }], listed: [device] }),
      (text) => {
        assert.doesNotMatch(
          new Records(hostWith('/var/lib/berth/dra.json', text), assert.fail).damage ?? '',
          DEFECT,
        );
      },
      50,
      10,
    );
  });
});
