import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { parse } from 'yaml';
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
  if (ours['x-kubernetes-validations']) yield `${path} has rules of its own`;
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
  const pairs = () =>
    readdirSync(sharedPath('corpus/crds/features')).map((file) => {
      const theirs = JSON.parse(readFileSync(sharedPath('corpus/crds/features', file), 'utf8'));
      const ours = parse(readFileSync(`deploy/crds/${theirs.metadata.name}.yaml`, 'utf8'));
      return [theirs.spec, ours.spec, theirs.metadata.name];
    });
  const versionOf = (spec, name) => spec.versions.find((version) => version.name === name);

  it("keep upstream's names, scopes, versions and subresources", () => {
    assert.ok(pairs().length >= 6);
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

  it("keep every field of upstream's, and demand nothing more", () => {
    const found = pairs().flatMap(([theirs, ours, crd]) =>
      theirs.versions.flatMap(({ name, schema }) => [
        ...losses(schema.openAPIV3Schema, versionOf(ours, name)?.schema.openAPIV3Schema, `${crd}/${name}`),
      ]),
    );
    assert.deepEqual(found, []);
  });
});
