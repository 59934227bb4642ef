import assert from 'node:assert/strict';
import fc from 'fast-check';
import { addedTo, ranksByHostname, replaceNode } from '../../../src/admission/topology/replacement.ts';
import { at, boundPod, cluster, HOST, LEVELS, NOBODY, node, pods, slices, where } from './cluster.ts';

const RUNS = { numRuns: Number(process.env.BERTH_RUNS ?? 100) };
const upTo = (max, min = 0) => fc.integer({ min, max });

const anyNodes = fc
  .array(fc.tuple(upTo(1), upTo(1), upTo(6)), { minLength: 2, maxLength: 6 })
  .map((list) =>
    list.map(([block, rack, free], index) => ({ path: [`b${block}`, `r${rack}`, `n${index}`], free })),
  );

const anyAsk = fc
  .record({
    mode: fc.constantFrom('required', 'preferred', 'unconstrained'),
    level: upTo(2),
    count: upTo(9, 1),
    each: upTo(2, 1),
    factors: fc.tuple(upTo(2), upTo(2), upTo(3)),
  })
  .map(({ factors, ...ask }) => {
    const layers = [];
    for (const level of [2, 1, 0]) {
      const size = factors[level] * (layers[0]?.size ?? 1);
      if (size > 0 && level >= ask.level) layers.unshift({ level, size });
    }
    return { ...ask, layers };
  });

const clusterOf = (nodes) =>
  cluster(Object.fromEntries(nodes.map(({ path, free }) => [path.join('/'), free])));

function podsFor({ mode, level, count, each, layers }, more = {}, name = 'main') {
  const request = { [mode]: mode === 'unconstrained' || LEVELS[level], ...more };
  return pods(
    count,
    { ...request, ...slices(...layers.map((layer) => [LEVELS[layer.level], layer.size])) },
    { each, name },
  );
}

const ranksOf = ({ domains }, nodes) =>
  domains.flatMap(({ values, count }) => Array(count).fill(nodes.find(({ path }) => path[2] === values[0])));

const together = (a, b, level) => a.path.every((value, index) => index > level || value === b.path[index]);

/** The rules as the docs state them, for one more pod after those of lower rank. */
function allows(ranks, next, { mode, level, each, layers }) {
  const rank = ranks.length;
  return (
    (ranks.filter((other) => other === next).length + 1) * each <= next.free &&
    (mode !== 'required' || together(ranks[0] ?? next, next, level)) &&
    layers.every((layer) => together(ranks[rank - (rank % layer.size)] ?? next, next, layer.level))
  );
}
const isValid = (ranks, ask) =>
  ranks.length === ask.count && ranks.every((next, rank) => allows(ranks.slice(0, rank), next, ask));

/** Tries every node for every rank that is not pinned. */
function exists(nodes, ask, pinned = [], ranks = [], tried = new Set()) {
  if (ranks.length === ask.count) return true;
  const starts = ask.layers.map(({ size }) => ranks[ranks.length - (ranks.length % size)]);
  const state = [
    ranks.map(({ path }) => path[2]).sort((a, b) => a.localeCompare(b)),
    [ranks[0], ...starts].map((each) => each?.path),
  ].join();
  if (tried.has(state)) return false;
  tried.add(state);
  return (pinned[ranks.length] ? [pinned[ranks.length]] : nodes).some(
    (next) => allows(ranks, next, ask) && exists(nodes, ask, pinned, [...ranks, next], tried),
  );
}

describe('topology placement, against an exhaustive search', () => {
  it('finds a valid placement exactly when there is one, at the lowest level that a preference allows', () => {
    fc.assert(
      fc.property(anyNodes, anyAsk, (nodes, ask) => {
        const placement = clusterOf(nodes)
          .place([podsFor(ask)], NOBODY)
          .placed?.get('main');
        assert.equal(placement !== undefined, exists(nodes, ask));
        if (!placement) return;
        assert.ok(isValid(ranksOf(placement, nodes), ask));
        for (let level = ask.level; ask.mode === 'preferred' && level >= 0; level--) {
          const strict = { ...ask, mode: 'required', level };
          assert.equal(isValid(ranksOf(placement, nodes), strict), exists(nodes, strict));
        }
      }),
      RUNS,
    );
  });

  it('does the same for a leader with its workers', () => {
    fc.assert(
      fc.property(anyNodes, anyAsk, upTo(4, 1), (nodes, wanted, leaderTakes) => {
        const ask = { ...wanted, mode: 'required', layers: [] };
        const group = { podSetGroupName: 'g' };
        const sets = [podsFor(ask, group), podsFor({ ...ask, count: 1, each: leaderTakes }, group, 'leader')];
        const beside = (leader) =>
          nodes
            .filter((each) => leader.free >= leaderTakes && together(each, leader, ask.level))
            .map((each) => (each === leader ? { ...each, free: each.free - leaderTakes } : each));
        const { placed } = clusterOf(nodes).place(sets, NOBODY);
        assert.equal(
          placed !== undefined,
          nodes.some((leader) => exists(beside(leader), ask)),
        );
        if (!placed) return;
        const [leader] = ranksOf(placed.get('leader'), nodes);
        assert.ok(isValid(ranksOf(placed.get('main'), beside(leader)), ask));
      }),
      RUNS,
    );
  });

  it('replaces a node within the constraints, and moves no other rank', () => {
    fc.assert(
      fc.property(anyNodes, anyAsk, fc.nat(), (nodes, ask, pick) => {
        const placer = clusterOf(nodes);
        const placement = placer.place([podsFor(ask)], NOBODY).placed?.get('main');
        if (!placement) return;
        const held = [{ ...podsFor(ask), placement }];
        const before = ranksOf(placement, nodes);
        const lost = before[pick % before.length];
        placer.occupy('w', held);
        placer.ledger.setNode(lost.path[2], undefined);

        const ranks = ranksByHostname(placement).get(lost.path[2]);
        const mended = replaceNode(placer, held, new Map([['main', ranks]]))?.get('main');
        const left = nodes.filter((each) => each !== lost);
        const pinned = before.map((each) => (each === lost ? undefined : each));
        assert.equal(mended !== undefined, exists(left, ask, pinned));
        if (!mended) return;
        const after = ranksOf(mended, left);
        assert.ok(isValid(after, ask));
        assert.deepEqual(
          after.map((each, rank) => pinned[rank] && each),
          pinned,
        );
        assert.equal(ranksOf(addedTo(placement, mended), left).length, pinned.filter((each) => !each).length);
      }),
      RUNS,
    );
  });

  it('ends up as a placer that was told only the last state, whatever it was asked in between', () => {
    const name = fc.constantFrom('a', 'b', 'c');
    const uid = fc.constantFrom('w1', 'w2');
    const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined });
    const events = fc.oneof(
      fc.tuple(fc.constant('node'), name, maybe(fc.tuple(upTo(1), upTo(8)))),
      fc.tuple(fc.constant('pod'), name, maybe(fc.tuple(name, upTo(3), maybe(uid)))),
      fc.tuple(fc.constant('hold'), uid, maybe(fc.tuple(name, upTo(3, 1)))),
      fc.tuple(fc.constant('ask'), uid),
    );
    const answers = (placer, without) =>
      [1, 3, 6, 10].map((count) => where(placer, pods(count, { preferred: HOST }), without));
    function tell(placer, [kind, key, value]) {
      if (kind === 'node') placer.ledger.setNode(key, value && node(`b/r${value[0]}/${key}`, value[1]));
      if (kind === 'pod') placer.ledger.setPod(key, value && boundPod(...value));
      if (kind === 'hold')
        placer.occupy(key, value ? [{ ...pods(value[1]), placement: at(value.join(':')) }] : []);
      if (kind === 'ask') answers(placer, new Set([key]));
    }
    fc.assert(
      fc.property(fc.array(events, { maxLength: 30, size: 'max' }), (history) => {
        const [old, fresh] = [cluster({}), cluster({})];
        for (const event of history) tell(old, event);
        const last = new Map(history.map((event) => [`${event[0]} ${event[1]}`, event]));
        for (const event of last.values()) if (event[0] !== 'ask') tell(fresh, event);
        for (const without of [new Set(['w1']), NOBODY])
          assert.deepEqual(answers(old, without), answers(fresh, without));
      }),
      { numRuns: RUNS.numRuns / 4 },
    );
  });
});
