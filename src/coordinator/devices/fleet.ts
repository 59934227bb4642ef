import { isDeepStrictEqual } from 'node:util';
import type { Outcome } from '../../api/berth/node-inventory.ts';
import type { LabelSelector } from '../../api/common.ts';
import type { NodeInventory } from '../../api/kinds.ts';
import { selects } from '../../api/label-selector.ts';
import { isReady, nameOf, subjectOf } from '../../kube/objects.ts';
import type { Node } from '../../kube/types.ts';
import type { NodeCaches } from '../node-caches.ts';
import type { Standing } from './verdict.ts';

/** An object, as far as nodes are concerned. */
export interface Subject {
  /** As outcomes name it. */
  source: string;
  generation: number | undefined;
  selector: LabelSelector | undefined;
}

/** Whether a change on one node can alter an object's standings. */
export type Concerns = (subject: Subject) => boolean;

// Every agent answers a change at about the same time, and a status is written once for many answers.
const GATHER_MS = 250;
const GATHER_MS_PER_NODE = 0.5;

/** The Nodes, and what their agents say of the orders. */
export class Fleet {
  readonly #nodes: NodeCaches['nodes'];
  readonly #inventories: NodeCaches['inventories'];
  #size: number;

  constructor({ nodes, inventories }: NodeCaches) {
    this.#nodes = nodes;
    this.#inventories = inventories;
    this.#size = nodes.list().length;
    this.#nodes.onChange(({ before, after }) => (this.#size += Number(!before) - Number(!after)));
  }

  /** How long to let changes gather before adding them up. */
  get gatherMs(): number {
    return GATHER_MS + this.#size * GATHER_MS_PER_NODE;
  }

  /** A node is believed only about an object that selects it. */
  standings({ source, generation, selector }: Subject): Standing[] {
    return this.#nodes
      .list()
      .filter((node) => isSelected(node, selector))
      .map((node) => {
        const inventory = this.#inventories.get(nameOf(node));
        const outcome = outcomeOf(inventory, source);
        return {
          node: nameOf(node),
          ready: isReady(node),
          hasAgent: inventory !== undefined,
          outcome: outcome?.generation === generation ? outcome : undefined,
        };
      });
  }

  /** Heartbeats, and pods that come and go, are not heard of. */
  onChange(handler: (concerns: Concerns) => void): void {
    this.#nodes.onChange(({ before, after }) => {
      const flipped = isReady(before ?? {}) !== isReady(after ?? {});
      if (before && after && !flipped && isDeepStrictEqual(labelsOf(before), labelsOf(after))) return;
      handler(({ selector }) => {
        const was = isSelected(before, selector);
        return was !== isSelected(after, selector) || (was && flipped);
      });
    });
    this.#inventories.onChange((change) => {
      const { before, after } = change;
      if (before && after && isDeepStrictEqual(before.spec.outcomes, after.spec.outcomes)) return;
      const node = this.#nodes.get(nameOf(subjectOf(change)));
      handler(
        ({ source, selector }) =>
          isSelected(node, selector) &&
          !(before && after && isDeepStrictEqual(outcomeOf(before, source), outcomeOf(after, source))),
      );
    });
  }
}

/** There is no agent for any other system than Linux. */
function isSelected(node: Node | undefined, selector: LabelSelector | undefined): boolean {
  if (!node) return false;
  const labels = labelsOf(node);
  return (labels['kubernetes.io/os'] ?? 'linux') === 'linux' && selects(selector, labels);
}

function labelsOf({ metadata }: Node): Record<string, string> {
  return metadata?.labels ?? {};
}

function outcomeOf(inventory: NodeInventory | undefined, source: string): Outcome | undefined {
  return inventory?.spec.outcomes?.find((outcome) => outcome.source === source);
}
