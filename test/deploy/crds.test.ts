import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { MODULES } from '../../src/modules/index.ts';
import { crdOf, kindsOf } from '../../src/modules/manifests.ts';
import { describeWithShared, sharedPath } from '../support/captures.ts';

const LIMITS = ['pattern', 'format', 'minimum', 'maximum', 'minLength', 'maxLength', 'minItems', 'maxItems'];
const EXACT = ['type', 'default', 'x-kubernetes-int-or-string'];

/** Each way in which our schema would refuse, drop or alter something that theirs accepts. */
function* losses(theirs, ours, path) {
  if (!ours) return yield `${path} is missing`;
  for (const key of EXACT) if (ours[key] !== theirs[key]) yield `${path} differs in ${key}`;
  for (const key of LIMITS)
    if (key in ours && ours[key] !== theirs[key]) yield `${path} has a ${key} of its own`;
  for (const key of ['nullable', 'x-kubernetes-preserve-unknown-fields']) {
    if (theirs[key] && !ours[key]) yield `${path} lacks ${key}`;
  }
  if (ours.enum && !theirs.enum?.every((value) => ours.enum.includes(value)))
    yield `${path} allows fewer values`;
  // The operator has these rules in its webhook, and test/cluster/devices holds them against that.
  if (ours['x-kubernetes-validations'] && !path.includes('.deviceplugin.intel.com/'))
    yield `${path} has rules of its own`;
  const uniqueBy = (schema) => String(schema['x-kubernetes-list-map-keys']);
  if (ours['x-kubernetes-list-map-keys'] && uniqueBy(ours) !== uniqueBy(theirs))
    yield `${path} has other keys`;
  for (const name of ours.required ?? [])
    if (!theirs.required?.includes(name)) yield `${path}.${name} is required`;

  for (const [name, field] of Object.entries(theirs.properties ?? {})) {
    yield* losses(field, ours.properties?.[name], `${path}.${name}`);
  }
  if (theirs.items) yield* losses(theirs.items, ours.items, `${path}[]`);
  if (theirs.additionalProperties)
    yield* losses(theirs.additionalProperties, ours.additionalProperties, `${path}.*`);
}

describeWithShared("Berth's CRDs", () => {
  const crds = MODULES.flatMap((module) => kindsOf(module).map((kind) => crdOf(module, kind)));
  const pairs = () =>
    ['features', 'devices'].flatMap((module) =>
      readdirSync(sharedPath('corpus/crds', module)).map((file) => {
        const { metadata, spec } = JSON.parse(readFileSync(sharedPath('corpus/crds', module, file), 'utf8'));
        const ours =
          crds.find((crd) => crd.metadata.name === metadata.name) ?? assert.fail(`no ${metadata.name}`);
        return [spec, JSON.parse(JSON.stringify(ours.spec)), metadata.name];
      }),
    );
  const versionOf = (spec, name) => spec.versions.find((version) => version.name === name);

  it("keep upstream's names, scopes, versions and subresources", () => {
    assert.ok(pairs().length >= 16);
    for (const [theirs, ours, name] of pairs()) {
      const outline = ({ group, scope, names, versions }) => ({
        group,
        scope,
        names,
        versions: versions.map(({ name, served, storage, subresources = {} }) => [
          name,
          served,
          storage,
          subresources,
        ]),
      });
      assert.deepEqual(outline(ours), outline(theirs), name);
    }
  });

  it("show upstream's columns, and more only with -o wide", () => {
    const columns = ({ additionalPrinterColumns = [] }) =>
      additionalPrinterColumns.filter(({ priority }) => !priority);
    for (const [theirs, ours, name] of pairs().filter(([{ group }]) => group === 'deviceplugin.intel.com'))
      assert.deepEqual(ours.versions.map(columns), theirs.versions.map(columns), name);
  });

  it("keep every field of upstream's, and demand nothing more", () => {
    const found = pairs().flatMap(([theirs, ours, crd]) =>
      theirs.versions.flatMap(({ name, schema }) => [
        ...losses(schema.openAPIV3Schema, versionOf(ours, name)?.schema.openAPIV3Schema, `${crd}/${name}`),
      ]),
    );
    assert.deepEqual(found, []);
  });
});
