// What the chart's templates need to know of the modules.
import { settings } from '../../src/api/berth/settings.ts';
import { crdName } from '../../src/api/crd.ts';
import { CRDS } from '../../src/kube/resources.ts';
import type { PolicyRule } from '../../src/kube/types.ts';
import { kindsOf } from '../../src/modules/manifests.ts';
import { aggregateTo, allow, type Module, READ, type UserRole } from '../../src/modules/module.ts';
import { pathOf, resourceOf, type WebhookDefinition } from '../../src/modules/webhook.ts';

const WRITE = ['create', 'update', 'patch', 'delete', 'deletecollection'];

export function chartData(modules: readonly Module[]): object {
  const agent = modules.flatMap(({ rights }) => rights.agent);
  const crds = modules.flatMap(kindsOf).map(({ name }) => crdName(name));
  return {
    defaults: settings.parse({}),
    rights: {
      agent,
      standaloneAgent: agent.filter(isAboutNodes),
      coordinator: [
        ...modules.flatMap(({ rights }) => rights.coordinator),
        allow([...READ, 'create', 'patch'], CRDS, { names: crds }),
      ],
      ownNamespace: modules.flatMap(({ ownNamespaceRights = [] }) => ownNamespaceRights),
    },
    userRoles: modules.flatMap(userRoles),
    // Whatever else a module lets agents write is confined by the same policy, without being listed twice.
    agentReports: agent
      .filter((rule) => !isAboutNodes(rule) && rule.verbs.some((verb) => !READ.includes(verb)))
      .map(({ apiGroups, resources }) => ({
        apiGroups,
        apiVersions: ['*'],
        resources,
        operations: ['CREATE', 'UPDATE', 'DELETE'],
      })),
    webhooks: webhookLimits(modules),
    convertedCrds: modules
      .flatMap(kindsOf)
      .flatMap(({ name, converted }) => (converted ? [crdName(name)] : [])),
  };
}

/** How far each webhook may reach, by its path. CEL wants the values of a map to be of one type. */
function webhookLimits(modules: readonly Module[]): object {
  const byPath = (limit: (webhook: WebhookDefinition) => unknown): object =>
    Object.fromEntries(
      modules.flatMap((module) => (module.webhooks ?? []).map((each) => [pathOf(module, each), limit(each)])),
    );
  return {
    writes: byPath(({ rules }) =>
      rules.flatMap((rule) =>
        rule.operations.map((each) => `${each} ${rule.kind.group}/${resourceOf(rule)}`),
      ),
    ),
    conditions: byPath(({ condition }) => condition.expression),
    labels: byPath(({ objects }) => (objects ? `${objects.key} ${objects.operator}` : '')),
    everywhere: byPath(({ namespaces }) => namespaces === 'all'),
  };
}

function isAboutNodes({ resources = [] }: PolicyRule): boolean {
  return resources.every((resource) => resource === 'nodes' || resource === 'nodes/status');
}

function userRoles(module: Module): (UserRole & { module: string })[] {
  // Kubernetes itself aggregates view into edit.
  const roles = module.userRoles ?? [
    {
      name: 'view',
      labels: [aggregateTo('view')],
      rules: kindsOf(module).map(({ name }) => allow(READ, name)),
    },
    {
      name: 'edit',
      labels: [aggregateTo('edit'), aggregateTo('admin')],
      rules: (module.usersWrite ?? []).map((kind) => allow(WRITE, kind)),
    },
  ];
  return roles
    .filter(({ rules }) => rules.length > 0)
    .map((role) => ({ ...role, name: `berth-${module.name}-${role.name}`, module: module.name }));
}
