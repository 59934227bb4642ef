import assert from 'node:assert/strict';
import fc from 'fast-check';
import { completeSet } from '../../../src/agent/policy/set.ts';
import { canDelete, PATIENCE_FAILURES, planIndex } from '../../../src/coordinator/policies/plan.ts';
import { WantedPolicies } from '../../../src/coordinator/policies/wanted.ts';

const SETTINGS = { publishing: {}, taintKeys: [] };

/** The coordinator's wishes and the API server's objects, with each write as a step that a test can take. */
class World {
  wanted = new WantedPolicies();
  stored = new Map();

  declare() {
    this.wanted.declare('devices', {});
    this.wanted.declare('features', SETTINGS);
    return this;
  }

  setRule(name, version) {
    const spec = { ruleSet: { name, rules: [{ name: version }] } };
    this.wanted.set('features', { kind: 'NodeFeatureRule', metadata: { name } }, version && { spec });
    return this;
  }

  get index() {
    return this.stored.get('index')?.spec.index;
  }

  get names() {
    return [...new Set([...this.wanted.byName.keys(), ...this.stored.keys(), 'index'])];
  }

  write(name) {
    if (name === 'index') {
      const index = planIndex(this.wanted, (each) => this.stored.get(each));
      const metadata = { name, labels: { 'berth.dev/audience': 'all' } };
      if (index) this.stored.set(name, { metadata, spec: { index } });
    } else if (this.wanted.byName.has(name)) {
      this.stored.set(name, this.wanted.byName.get(name).policy);
    } else if (canDelete(this.stored.get(name), this.wanted, this.index)) {
      this.stored.delete(name);
    }
  }

  settle() {
    for (let round = 0; round < 3; round++) for (const name of this.names) this.write(name);
    return this;
  }

  get agentsRules() {
    const set = completeSet([...this.stored.values()]);
    return set && Object.fromEntries(set.ruleSets.map(({ name, rules }) => [name, rules[0].name]));
  }
}

describe('publishing policies', () => {
  it('never shows an agent a set without a rule that exists throughout, whatever the order of writes', () => {
    const change = fc.tuple(fc.constantFrom('a', 'b'), fc.constantFrom('v1', 'v2', undefined));
    const step = fc.oneof(change, fc.nat(), fc.constant('new leader'));
    fc.assert(
      fc.property(fc.array(step, { maxLength: 40 }), (steps) => {
        const rules = { lasting: 'v1' };
        const world = new World().setRule('lasting', 'v1').declare();
        const recompile = () => {
          for (const [name, version] of Object.entries(rules)) world.setRule(name, version);
          world.declare();
        };
        for (const each of steps) {
          if (each === 'new leader') world.wanted = new WantedPolicies();
          else if (typeof each === 'number') world.write(world.names[each % world.names.length]);
          else {
            rules[each[0]] = each[1];
            recompile();
          }
          if (world.index?.features && world.agentsRules) assert.equal(world.agentsRules.lasting, 'v1');
        }
        recompile();
        const existing = Object.entries(rules).filter(([, version]) => version);
        assert.deepEqual(world.settle().agentsRules, Object.fromEntries(existing));
        assert.equal(world.stored.size, existing.length + 1);
      }),
    );
  });

  it("stores a node's own policy before the index announces its module", () => {
    const world = new World();
    const source = { kind: 'NodeFeature', metadata: { namespace: 'a', name: 'b' } };
    world.wanted.set('features', source, { node: 'node-1', spec: { nodeFeature: {} } });
    world.declare().write('index');
    assert.equal(world.index, undefined);
    assert.deepEqual(world.settle().index.policies, {});
  });

  it('goes on without a policy that cannot be stored, and forbids pruning', () => {
    const world = new World().setRule('good', 'v1').setRule('bad', 'v1').declare();
    const [good, bad] = world.names;
    world.write(good);
    world.wanted.byName.get(bad).failures = PATIENCE_FAILURES;
    world.write('index');
    assert.deepEqual([world.agentsRules, world.index.partial], [{ good: 'v1' }, true]);
    assert.equal(world.settle().index.partial, undefined);
  });

  it('never lets devices be served without an order that cannot be stored', () => {
    const world = new World().setRule('good', 'v1').declare();
    const source = { kind: 'DevicePolicy', metadata: { name: 'spare' } };
    world.wanted.set('devices', source, { spec: { devicePolicy: { name: 'spare' } } });
    const [good, order] = world.names;
    world.wanted.byName.get(order).failures = PATIENCE_FAILURES;
    for (const name of [good, 'index']) world.write(name);
    assert.deepEqual([world.agentsRules, world.index.devices], [{ good: 'v1' }, undefined]);
    assert.deepEqual(world.settle().index.devices, {});

    world.stored.delete(order);
    world.write('index');
    assert.equal(completeSet([...world.stored.values()]), undefined);
  });

  it('gives objects whose names differ only in punctuation a valid name each', () => {
    const world = new World()
      .setRule('a.b', 'v1')
      .setRule('a-b', 'v1')
      .setRule('x.'.repeat(126) + 'x', 'v1');
    assert.equal(world.wanted.byName.size, 3);
    for (const name of world.wanted.byName.keys()) assert.match(name, /^[a-z0-9][-a-z0-9]{0,251}[a-z0-9]$/);
  });
});
