// What the cluster says about an AppWrapper's components.
import type { AppWrapper } from '../../../api/appwrapper.ts';
import { crdName, type KindName } from '../../../api/crd.ts';
import { componentKindOf } from '../../../jobs/appwrapper/component-kinds.ts';
import { componentsOf } from '../../../jobs/appwrapper/components.ts';
import { isNotFound } from '../../../kube/errors.ts';
import { ACCESS_REVIEWS } from '../../../kube/resources.ts';
import type { Review } from '../reviewer.ts';

/** Throws if the API server cannot tell, which refuses the write. */
export function lackingRights({
  object,
  namespace,
  user,
  client,
  signal,
}: Review<AppWrapper>): Promise<string[]> {
  const { username, uid, groups, extra } = user;
  return forEachKind(object, async ({ group, version, plural }) => {
    const resourceAttributes = { verb: 'create', namespace, group, version, resource: plural };
    const spec = { user: username, uid, groups, extra, resourceAttributes };
    const { status } = await client.create(ACCESS_REVIEWS, { spec }, { signal });
    return status?.allowed ? undefined : `${username} may not create ${plural} in the namespace ${namespace}`;
  });
}

export function missingCrds({ object, namespace, client, signal }: Review<AppWrapper>): Promise<string[]> {
  return forEachKind(object, async (kind) => {
    if (!isCustom(kind)) return undefined;
    const missing = await client.list(kind, { namespace, limit: 1, signal }).then(() => false, isNotFound);
    return missing ? `${noCrdFor(kind)}, and the AppWrapper fails if it starts without one` : undefined;
  });
}

export function isCustom({ group }: KindName): boolean {
  return group.includes('.');
}

export function noCrdFor(kind: KindName): string {
  return `the cluster has no CRD ${crdName(kind)} that serves ${kind.version}`;
}

/** Asks once about each kind, and gives each answer under the path of the first component of that kind. */
async function forEachKind(
  wrapper: AppWrapper,
  ask: (kind: KindName) => Promise<string | undefined>,
): Promise<string[]> {
  const kinds = componentsOf(wrapper).map(({ template }) => componentKindOf(template)?.name);
  const answers = await Promise.all(
    kinds.map(async (kind, index) => (kind && kinds.indexOf(kind) === index ? ask(kind) : undefined)),
  );
  return answers.flatMap((answer, index) =>
    answer ? [`spec.components[${index}].template: ${answer}`] : [],
  );
}
