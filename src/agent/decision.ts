import type { Problem } from '../hardware/findings.ts';
import type { Summary } from '../hardware/summary.ts';
import { byKind } from '../rules/entries.ts';
import type { NodeFacts } from '../rules/facts.ts';
import { decideNode, type NodeDecision } from '../rules/node.ts';
import type { WantedNode } from './node/wanted.ts';
import { type PolicySet, STANDALONE } from './policy/set.ts';

/** What a policy makes of a node's hardware. */
export interface Decision {
  policy: PolicySet;
  wanted: WantedNode;
  /** What would be wanted if the module on trial were adopted. */
  onTrial?: WantedNode;
  groups: Record<string, boolean>;
  problems: readonly Problem[];
}

const EVERYTHING = [''];

/** Runs the rules again only when the facts or the policy have changed: device health changes neither. */
export class Decider {
  readonly #nodeName: string;
  #last: { facts: NodeFacts; policy: PolicySet; result: NodeDecision | undefined } | undefined;

  constructor(nodeName: string) {
    this.#nodeName = nodeName;
  }

  decide({ labels, unknownLabels, facts }: Summary, policy: PolicySet): Decision {
    const { devices, features: settings, partial } = policy.index;
    const hardware = devices && { labels, unknown: unknownLabels };
    const result = this.#runRules(facts, policy);
    if (!result || !settings) return { policy, wanted: { hardware }, groups: {}, problems: [] };

    const { groups, problems, verdicts: _, ...output } = result;
    const found = { policy, groups, problems };
    if (policy === STANDALONE) {
      const all = {
        labels: { ...labels, ...output.labels },
        held: output.held.labels,
        unknown: [...unknownLabels, ...output.unknown.labels],
      };
      return { ...found, wanted: { hardware: all, standalone: true } };
    }

    const { publishing, instance, taintKeys, trial } = settings;
    const unknown = partial ? byKind(() => EVERYTHING) : output.unknown;
    const features = publishing.noPublish
      ? undefined
      : { ...output, unknown, instance, taintKeys, publishing };
    return trial
      ? { ...found, wanted: { hardware }, onTrial: { hardware, features } }
      : { ...found, wanted: { hardware, features } };
  }

  #runRules(facts: NodeFacts, policy: PolicySet): NodeDecision | undefined {
    if (this.#last?.facts !== facts || this.#last.policy !== policy) {
      const { features } = policy.index;
      const result = features && decideNode({ ...policy, ...features, facts, nodeName: this.#nodeName });
      this.#last = { facts, policy, result };
    }
    return this.#last.result;
  }
}
