import { crdName, type KindName } from '../../api/crd.ts';
import { digestOf } from '../../api/digest.ts';
import { MODULES } from '../../modules/index.ts';
import { kindsOf } from '../../modules/manifests.ts';
import type { Module } from '../../modules/module.ts';
import {
  type Endpoint,
  NAMESPACE_NAME,
  resourceOf,
  type Stage,
  type Webhook,
  type WebhookDefinition,
  webhookName,
  webhookOf,
  type WebhookRule,
} from '../../modules/webhook.ts';
import type { Reach } from './reach.ts';

/** What the leader knows of its modules. Whatever it does not know yet stays as it is registered. */
export interface Demands {
  /** With a kind, whether the module acts on that. */
  isActive(module: Module, kind?: KindName): boolean | undefined;
  readonly reach: Reach | undefined;
  crdsTrust(caBundle: string): boolean;
}

type Selector = Webhook['namespaceSelector'];
type Term = NonNullable<NonNullable<Selector>['matchExpressions']>[number];

export function wantedWebhooks(
  stage: Stage,
  stored: readonly Webhook[],
  demands: Demands,
  endpoint: Endpoint,
  modules = MODULES,
): Webhook[] {
  return modules.flatMap((module) =>
    (module.webhooks ?? []).flatMap((definition) => {
      if (definition.stage !== stage) return [];
      const registered = stored.find(({ name }) => name === webhookName(module, definition));
      const reach = registered && demands.reach?.provisional ? undefined : demands.reach;
      const rules = definition.rules.filter(
        (rule) => isWanted(module, rule, demands, reach) ?? isRegistered(rule, registered),
      );
      const selector = selectorFor(definition, reach, endpoint.namespace, registered?.namespaceSelector);
      return rules.length > 0 && selector
        ? [webhookOf(module, { ...definition, rules }, selector, endpoint)]
        : [];
    }),
  );
}

function isWanted(module: Module, rule: WebhookRule, demands: Demands, reach?: Reach): boolean | undefined {
  const own = kindsOf(module).find(({ name }) => crdName(name) === crdName(rule.kind));
  const active = demands.isActive(module, rule.needs ?? own?.name);
  if (!active || !rule.frameworks) return active;
  return reach?.config.frameworks.some((framework) => rule.frameworks?.includes(framework));
}

function isRegistered(rule: WebhookRule, registered: Webhook | undefined): boolean | undefined {
  return registered?.rules?.some(
    ({ apiGroups, resources }) =>
      apiGroups?.includes(rule.kind.group) && resources?.includes(resourceOf(rule)),
  );
}

/** Undefined if it selects no namespace. */
function selectorFor(
  { namespaces }: WebhookDefinition,
  reach: Reach | undefined,
  ownNamespace: string,
  registered: Selector,
): Selector {
  if (namespaces === 'all') return registered ?? {};
  const terms: Term[] = [];
  if (namespaces !== 'tenants') {
    if (!reach) return registered;
    const { config, withDefaultQueue } = reach;
    const { matchLabels = {}, matchExpressions = [] } = config.managedNamespaces;
    for (const [key, value] of Object.entries(matchLabels))
      terms.push({ key, operator: 'In', values: [value] });
    // The API server stores no empty list.
    for (const { values, ...term } of matchExpressions)
      terms.push(values?.length ? { ...term, values } : term);
    if (namespaces === 'queuedByDefault' && !config.manageJobsWithoutQueueName) {
      if (!withDefaultQueue) return registered;
      if (withDefaultQueue.length === 0) return undefined;
      terms.push({ key: NAMESPACE_NAME, operator: 'In', values: [...withDefaultQueue] });
    }
  }
  const last: Term = { key: NAMESPACE_NAME, operator: 'NotIn', values: ['kube-system', ownNamespace] };
  const matchExpressions = [...terms.filter((term) => digestOf(term) !== digestOf(last)), last];
  // Some managed control planes append an exclusion to every selector, and would put it back at once. Berth's own
  // terms always end in the same one, which tells such an exclusion from a term that is no longer wanted.
  const leading = registered?.matchExpressions?.slice(0, matchExpressions.length) ?? [];
  return digestOf(leading) === digestOf(matchExpressions) ? registered : { matchExpressions };
}
