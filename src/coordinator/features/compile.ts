import type * as z from 'zod';
import { describeIssues } from '../../api/common.ts';
import type { NodeFeature, NodeFeatureGroup, NodeFeatureRule } from '../../api/kinds.ts';
import { NODE_NAME_LABEL, WORKER_VERSION } from '../../api/nfd/names.ts';
import { nodeFeature } from '../../api/nfd/node-feature.ts';
import { nodeFeatureGroup, nodeFeatureRule } from '../../api/nfd/rules.ts';
import { nameOf, qualifiedName } from '../../kube/objects.ts';
import type { KubeObject } from '../../kube/types.ts';
import type { Compiled } from '../policies/wanted.ts';

/** Why an object has no effect. */
export interface Disregard {
  reason: string;
  message: string;
}

/** Undefined for an object that has no effect and needs no explanation. */
export type Compilation = Compiled | Disregard | undefined;

export interface Trust {
  ownNamespace: string;
  allows(namespace: string): boolean;
}

export function untrusted({ kind, metadata }: KubeObject, trust: Trust): Disregard | undefined {
  const namespace = metadata?.namespace ?? '';
  if (trust.allows(namespace)) return undefined;
  return {
    reason: 'NamespaceNotAllowed',
    message: `A ${kind} has no effect in ${namespace}: Berth's value features.namespaces does not list it.`,
  };
}

export function compileRuleSet(object: NodeFeatureRule): Compilation {
  return compile(nodeFeatureRule, object, ({ spec }) => ({
    spec: { ruleSet: { name: nameOf(object), rules: spec.rules } },
  }));
}

export function compileGroup(object: NodeFeatureGroup, trust: Trust): Compilation {
  return (
    untrusted(object, trust) ??
    compile(nodeFeatureGroup, object, ({ spec }) => ({
      spec: { group: { name: qualifiedName(object), rules: spec.featureGroupRules } },
    }))
  );
}

export function compileNodeFeature(object: NodeFeature, trust: Trust): Compilation {
  if (isWorkers(object)) return undefined;
  const { name = '', namespace = '', labels = {} } = object.metadata ?? {};
  const node = labels[NODE_NAME_LABEL];
  if (!node)
    return { reason: 'NoNodeName', message: `It has no effect without the label ${NODE_NAME_LABEL}.` };
  return (
    untrusted(object, trust) ??
    compile(nodeFeature, object, ({ spec }) => ({
      node,
      spec: { nodeFeature: { ...spec, name, namespace, first: namespace === trust.ownNamespace } },
    }))
  );
}

/** What NFD's worker found is out of date from the moment it stops, and the agent finds all that itself. */
export function isWorkers({ metadata }: NodeFeature): boolean {
  return metadata?.annotations?.[WORKER_VERSION] !== undefined;
}

/** An object that was stored under another tool's CRD may not fit today's schema. */
function compile<T>(schema: z.ZodType<T>, object: unknown, toPolicy: (valid: T) => Compiled): Compilation {
  const parsed = schema.safeParse(object);
  if (parsed.success) return toPolicy(parsed.data);
  return { reason: 'Invalid', message: `It has no effect: ${describeIssues(parsed.error)}` };
}
