import assert from 'node:assert/strict';
import { NODE_INVENTORIES } from '../../../src/api/kinds.ts';
import { Fleet } from '../../../src/coordinator/devices/fleet.ts';
import { shareNodeCaches } from '../../../src/coordinator/node-caches.ts';
import { NODES } from '../../../src/kube/resources.ts';
import { Store } from '../../../src/kube/store.ts';

const SUBJECTS = ['a', 'b'].flatMap((pool) =>
  ['first', 'second'].map((name) => ({
    source: `${pool}/${name}`,
    generation: 1,
    selector: { matchLabels: { pool } },
  })),
);

/** Returns what stores an object for a Fleet, and gives the sources that it then wants added up again. */
function fleetUnderTest() {
  const writers = new Map();
  const watch = (kind, { trim }) => {
    const [store, handlers] = [new Store([]), []];
    writers.set(kind, (object) =>
      store.put(trim(object)).forEach((change) => handlers.forEach((each) => each(change))),
    );
    return Object.assign(store, { onChange: (handler) => handlers.push(handler) });
  };
  const heard = [];
  new Fleet(shareNodeCaches({ watch })({ borrow: (cache) => cache })).onChange((concerns) =>
    heard.push(...SUBJECTS.filter(concerns).map(({ source }) => source)),
  );
  let version = 0;
  return (kind, { metadata, ...rest }) => {
    writers.get(kind)({ ...rest, metadata: { ...metadata, name: 'node', resourceVersion: `${version++}` } });
    return heard.splice(0);
  };
}

describe('the fleet', () => {
  const node = (labels, status = 'True', lastHeartbeatTime = '') => ({
    metadata: { labels },
    status: { conditions: [{ type: 'Ready', status, lastHeartbeatTime }] },
  });

  it('passes on a change to a Node only for the objects whose counts it alters', () => {
    const put = fleetUnderTest();
    assert.deepEqual(put(NODES, node({ pool: 'a' })), ['a/first', 'a/second']);
    assert.deepEqual(put(NODES, node({ pool: 'a' }, 'True', 'later')), []);
    assert.deepEqual(put(NODES, node({ pool: 'a', other: '' })), []);
    assert.deepEqual(put(NODES, node({ pool: 'a' }, 'Unknown')), ['a/first', 'a/second']);
    assert.deepEqual(put(NODES, node({ pool: 'b' }, 'Unknown')), [
      'a/first',
      'a/second',
      'b/first',
      'b/second',
    ]);
  });

  it('passes on a change to an inventory only for the objects whose outcomes differ, and that select the node', () => {
    const put = fleetUnderTest();
    const outcome = (source, devices) => ({ source, generation: 1, devices });
    const report = (outcomes, devices = []) => put(NODE_INVENTORIES, { spec: { outcomes, devices } });
    put(NODES, node({ pool: 'a' }));
    const outcomes = [outcome('a/first', 1), outcome('a/second', 1)];
    assert.deepEqual(report(outcomes), ['a/first', 'a/second']);
    assert.deepEqual(report(outcomes, [{ id: 'card0', holders: [{ pod: 'new' }] }]), []);
    assert.deepEqual(report([outcomes[0], outcome('a/second', 2), outcome('b/first', 1)]), ['a/second']);
  });
});
