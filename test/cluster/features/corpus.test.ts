import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { parse, parseAllDocuments } from 'yaml';
import {
  NODE_FEATURE_DISCOVERIES,
  NODE_FEATURE_GROUPS,
  NODE_FEATURE_RULES,
  NODE_FEATURES,
} from '../../../src/api/kinds.ts';
import { apiVersionOf, NAMESPACES } from '../../../src/kube/resources.ts';
import { describeWithShared, sharedPath } from '../../support/captures.ts';
import {
  admin,
  F,
  given,
  NAMESPACE,
  remove,
  targetOf,
  untilIndex,
  useSettings,
} from '../../support/cluster.ts';
import { cleanUp } from '../../support/kube-client.ts';
import { newNamespace } from '../../support/lab-client.ts';
import { kubectl } from '../../support/lab.ts';
import { soon } from '../../support/pods.ts';
import { simulateNode } from '../../support/simulated-node.ts';

const KINDS = [NODE_FEATURES, NODE_FEATURE_RULES, NODE_FEATURE_GROUPS, ...NODE_FEATURE_DISCOVERIES];
const kindOf = (object) =>
  KINDS.find((kind) => apiVersionOf(kind) === object.apiVersion && kind.kind === object.kind);
const corpus = (...parts) => sharedPath('corpus/node-features', ...parts);
const objectsIn = (file) =>
  parseAllDocuments(readFileSync(corpus(file), 'utf8'), { version: '1.1' }).flatMap((each) =>
    each.toJS()?.kind ? each.toJS() : [],
  );
const ensureNamespace = (name) =>
  admin.create(NAMESPACES, { metadata: { name } }).catch(() => admin.get(NAMESPACES, { name }));

describeWithShared("NFD's corpus, in a cluster", function () {
  this.timeout(180_000);
  afterEach(cleanUp);

  it('applies unchanged, with strict field validation, and is stored whole', async () => {
    const files = readdirSync(corpus(), { recursive: true }).filter(
      (file) => file.endsWith('.yaml') && objectsIn(file).length > 0,
    );
    assert.ok(files.length >= 30, `only ${files.length} manifests`);
    for (const file of files) {
      const objects = objectsIn(file);
      for (const { metadata } of objects) if (metadata.namespace) await ensureNamespace(metadata.namespace);
      const applied = JSON.parse(
        await kubectl(
          'apply',
          '--dry-run=server',
          '--validate=strict',
          '--output=json',
          `--filename=${corpus(file)}`,
        ),
      );
      // The API server drops a null, as it does for NFD's own CRDs.
      const specs = (list) =>
        JSON.parse(
          JSON.stringify(
            list.map(({ spec }) => spec),
            (_, value) => value ?? undefined,
          ),
        );
      assert.deepEqual(specs(applied.items ?? [applied]), specs(objects), file);
    }
  });

  it("gives what NFD's end-to-end tests assert", async () => {
    const { fakeSource, cases } = parse(
      readFileSync(corpus('nfd/e2e/expected.yaml'), 'utf8').replaceAll('F/', F),
    );
    const [node, second] = [await simulateNode(), await newNamespace()];
    const inCorpus = (entries = {}) =>
      Object.fromEntries(
        Object.entries(entries).filter(
          ([key]) => !key.includes('nfd.node.kubernetes.io/') && !/^(node|volumes)\./.test(key),
        ),
      );
    assert.deepEqual(Object.keys(fakeSource), ['labels', 'features']);

    for (const {
      files,
      worker,
      master = {},
      labels,
      annotations,
      capacity,
      taints,
      tracking = {},
    } of cases) {
      const sources = (part) => (worker.includes(part) ? ['fake'] : ['-fake']);
      const core = { featureSources: sources('features'), labelSources: sources('labels') };
      await useSettings({ features: { master, worker: { core }, namespaces: [second] } });
      const created = [];
      for (const object of files.flatMap((file) => objectsIn(`nfd/e2e/${file}`))) {
        if (object.kind === 'NodeFeature') {
          object.metadata.namespace = created.length === 0 ? NAMESPACE : second;
          object.metadata.labels = { 'nfd.node.kubernetes.io/node-name': node.name };
        }
        created.push(await given(kindOf(object), object));
      }

      await node.until(({ metadata, spec, status }) => {
        const message = files.join();
        const ownTaints = (spec.taints ?? []).filter(({ key }) => !key.startsWith('node.'));
        if (labels) assert.deepEqual(inCorpus(metadata.labels), labels, message);
        if (annotations) assert.deepEqual(inCorpus(metadata.annotations), annotations, message);
        if (capacity) assert.deepEqual(status.capacity, capacity, message);
        if (taints)
          assert.deepEqual(
            ownTaints.map(({ key, value, effect }) => `${key}=${value}:${effect}`),
            taints,
            message,
          );
        for (const [name, list] of Object.entries(tracking)) {
          assert.equal(metadata.annotations[`nfd.node.kubernetes.io/${name}`], list, message);
        }
      });
      for (const object of created) await remove(kindOf(object), targetOf(object));
      await untilIndex(({ policies }) => assert.deepEqual(policies, {}));
      await node.until(({ metadata }) =>
        assert.equal(metadata.annotations?.['nfd.node.kubernetes.io/taints'], undefined),
      );
    }
  });

  for (const [file, label] of [
    ['upstream-nodefeaturediscovery.yaml', 'pci-0302_10de.present'],
    ['opni-nodefeaturediscovery.yaml', 'pci-10de.present'],
    ['amd-openshift-nfd-instance.yaml', 'pci-10de.present'],
  ]) {
    it(`configures the agents with ${file}`, async () => {
      const [object] = objectsIn(`operator/${file}`);
      await ensureNamespace(object.metadata.namespace);
      await useSettings({ features: { namespaces: [object.metadata.namespace] } });
      const node = await simulateNode();
      await given(kindOf(object), object);
      await soon(async () => {
        const { conditions } = (await admin.get(kindOf(object), targetOf(object))).status;
        assert.equal(conditions.find(({ type }) => type === 'Available').reason, 'Applied');
      });
      await node.untilLabel(F + label, 'true');
    });
  }
});
