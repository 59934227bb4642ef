// What the tests of the devices module share.
import assert from 'node:assert/strict';
import { DEVICE_POLICIES, INTEL_PLUGINS, NODE_POLICIES } from '../../../src/api/kinds.ts';
import { admin, given, readIndex, targetOf } from '../../support/cluster.ts';
import { soon } from '../../support/pods.ts';

export const GPUS = INTEL_PLUGINS.get('Gpu');
export const DSAS = INTEL_PLUGINS.get('Dsa');

export const givenPolicy = (name, spec) => given(DEVICE_POLICIES, { metadata: { name }, spec });
export const givenPlugin = (family, name, spec) =>
  given(INTEL_PLUGINS.get(family), { metadata: { name }, spec });

/** The orders that the index lists, which are those that agents act on, by the name of their object. */
export async function listedOrders() {
  const { policies } = await readIndex();
  const orders = (await admin.list(NODE_POLICIES)).items
    .filter(({ metadata }) => metadata.name in policies)
    .flatMap(({ spec }) => spec.devicePolicy ?? spec.intelPlugin ?? []);
  return Object.fromEntries(orders.map((order) => [order.name, order]));
}

export const untilOrders = (check) => soon(async () => check(await listedOrders()));

/** Until Ready has this reason for the current generation. The check also gets the conditions by type. */
export function untilReason(object, reason, check = (_status, _conditions) => {}) {
  const kind = [DEVICE_POLICIES, ...INTEL_PLUGINS.values()].find((each) => each.kind === object.kind);
  return soon(async () => {
    const { metadata, status } = await admin.get(kind, targetOf(object));
    const conditions = Object.fromEntries((status?.conditions ?? []).map((each) => [each.type, each]));
    const { Ready } = conditions;
    assert.deepEqual(
      [Ready?.reason, Ready?.status, Ready?.observedGeneration],
      [reason, reason === 'Applied' ? 'True' : 'False', metadata.generation],
      JSON.stringify(status),
    );
    check(status, conditions);
  });
}
