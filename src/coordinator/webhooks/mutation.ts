import type { KubeClient } from '../../kube/client.ts';
import type { Pod } from '../../kube/types.ts';
import { patchBetween } from './json-patch.ts';
import { answerTo, type Findings, readRequest, type Reviewed } from './review.ts';

export interface MutationContext {
  namespace: string;
  /** It can only read, so a dry run has no side effect. */
  client: Pick<KubeClient, 'get' | 'list'>;
  /** For the client's calls. It ends them once the API server has stopped waiting. */
  signal: AbortSignal;
}

/**
 * Edits a copy of a new pod, or denies it by returning errors. If it throws, the webhook's failure policy decides.
 * The pod has its defaults but has not been validated, and may have no name yet.
 */
export type PodMutator = (
  pod: Pod,
  context: MutationContext,
) => Partial<Findings> | Promise<Partial<Findings>>;

export async function mutate(
  text: string,
  mutator: PodMutator,
  context: Omit<MutationContext, 'namespace'>,
): Promise<Reviewed> {
  const { uid, namespace, kind, object } = readRequest(text);
  if (kind.kind !== 'Pod' || !namespace || !object) throw new Error('the review is not about a pod');
  const pod = structuredClone(object) as Pod;
  const { errors = [], warnings = [] } = await mutator(pod, { ...context, namespace });
  return answerTo(uid, { errors, warnings }, patchBetween(object, pod));
}
