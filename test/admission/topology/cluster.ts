// Nodes and pod sets for the placer's tests. A node is written as `block/rack/host`, with its free GPUs.
import { HOSTNAME, withOnePod } from '../../../src/admission/topology/hosts.ts';
import { TopologyPlacer } from '../../../src/admission/topology/placer.ts';

export const HOST = HOSTNAME;
export const LEVELS = ['block', 'rack', HOST];
export const FLAVOR = { spec: { topologyName: 'dc' } };
export const NOBODY = new Set();

export const gpus = (count) => new Map([['gpu', BigInt(count)]]);

export function node(path, free, { labels, pods = 110, ...facts } = {}) {
  const [block, rack, name] = path.split('/');
  const allocatable = gpus(free).set('pods', BigInt(pods));
  return {
    name,
    labels: { block, rack, [HOST]: name, ...labels },
    taints: [],
    open: true,
    allocatable,
    ...facts,
  };
}

/** Each node has its number of GPUs, or that and its other facts. */
export function cluster(nodes, levels = LEVELS) {
  const placer = new TopologyPlacer();
  placer.setTopology('dc', levels);
  for (const [path, free] of Object.entries(nodes)) {
    const facts = node(path, ...[free].flat());
    placer.ledger.setNode(facts.name, facts);
  }
  placer.whole = true;
  return placer;
}

export function pods(count, topologyRequest, { name = 'main', each = 1, flavor = FLAVOR, ...podSet } = {}) {
  return { count, flavor, podSet: { name, count, requests: gpus(each), topologyRequest, ...podSet } };
}

export const slices = (...layers) => ({
  podsetSliceRequiredTopologyConstraints: layers.map(([topology, size]) => ({ topology, size })),
});

export const boundPod = (name, each, workload) => ({
  node: name,
  takes: withOnePod(gpus(each)),
  workload,
  podSet: 'main',
});

export const show = ({ domains }) =>
  domains.map(({ values, count }) => `${values.join('/')}:${count}`).join(' ');

export function at(text, levels = [HOST]) {
  const domains = text.split(' ').map((entry) => entry.split(':'));
  return {
    levels,
    domains: domains.map(([path, count]) => ({ values: path.split('/'), count: Number(count) })),
  };
}

/** Each set's placement, or undefined. */
export function where(placer, sets, without = NOBODY) {
  const { placed } = placer.place([sets].flat(), without);
  return (
    placed &&
    [sets]
      .flat()
      .map(({ podSet }) => show(placed.get(podSet.name)))
      .join(' | ')
  );
}
