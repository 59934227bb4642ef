import type { KindName } from '../../api/crd.ts';
import { digestOf } from '../../api/digest.ts';
import { MODULES } from '../../modules/index.ts';
import {
  type Endpoint,
  mutatingWebhook,
  validatingWebhook,
  type Webhook,
  webhookName,
} from '../../modules/manifests.ts';
import type { Module } from '../../modules/module.ts';

/** Whether a module acts on one of its kinds. While there is no answer, what is registered for the kind stays. */
export type IsActive = (module: Module, kind: KindName) => boolean | undefined;

export function validatingWebhooks(
  stored: readonly Webhook[],
  isActive: IsActive,
  endpoint: Endpoint,
): Webhook[] {
  return MODULES.flatMap((module) => {
    const registered = stored.find(({ name }) => name === webhookName(module));
    const isRegistered = ({ group, plural }: KindName): boolean | undefined =>
      registered?.rules?.some(
        ({ apiGroups, resources }) => apiGroups?.includes(group) && resources?.includes(plural),
      );
    const kinds = module.validatedKinds?.filter((kind) => isActive(module, kind) ?? isRegistered(kind));
    return kinds?.length ? [keepingExclusions(validatingWebhook(module, kinds, endpoint), registered)] : [];
  });
}

export function mutatingWebhooks(
  stored: readonly Webhook[],
  isActive: IsActive,
  endpoint: Endpoint,
): Webhook[] {
  return MODULES.flatMap((module) =>
    (module.podMutations ?? []).flatMap((mutation) => {
      const webhook = mutatingWebhook(module, mutation, endpoint);
      const registered = stored.find(({ name }) => name === webhook.name);
      return (isActive(module, mutation.kind) ?? registered) ? [keepingExclusions(webhook, registered)] : [];
    }),
  );
}

/** Some managed control planes add an exclusion to every selector, and would put it back at once. */
function keepingExclusions(webhook: Webhook, registered: Webhook | undefined): Webhook {
  const { namespaceSelector } = registered ?? webhook;
  const present = new Set(namespaceSelector?.matchExpressions?.map((each) => digestOf(each)));
  const hasOurs = (webhook.namespaceSelector?.matchExpressions ?? []).every((each) =>
    present.has(digestOf(each)),
  );
  return hasOurs ? { ...webhook, namespaceSelector } : webhook;
}
