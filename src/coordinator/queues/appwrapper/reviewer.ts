// Two webhooks lead here: that of queued jobs, and one for every AppWrapper while Berth owns the CRD. A review does
// not say which it came by, so each is answered in full.
import {
  APP_WRAPPERS,
  type AppWrapper,
  appWrapper,
  WRAPPER_LABEL,
  WRAPPER_SEAL,
} from '../../../api/appwrapper.ts';
import { OWNER_LABEL, WEBHOOK_CONFIGURATION } from '../../../api/berth/names.ts';
import { crdName } from '../../../api/crd.ts';
import { appWrapperJob, changesPodSetInfos, queuesWrappersIn } from '../../../jobs/appwrapper/adapter.ts';
import { componentsOf } from '../../../jobs/appwrapper/components.ts';
import { faultsOf, frozenFields } from '../../../jobs/appwrapper/faults.ts';
import { toleranceOf } from '../../../jobs/appwrapper/tolerance.ts';
import { asksForQueue } from '../../../jobs/keys.ts';
import { CRDS, MUTATING_WEBHOOKS, NAMESPACES } from '../../../kube/resources.ts';
import type { Findings } from '../../webhooks/review.ts';
import { jobReviewer } from '../jobs/reviewers.ts';
import type { Review, Reviewer } from '../reviewer.ts';
import { lackingRights, missingCrds } from './access.ts';
import { readKey, sealOf } from './seal.ts';

const MAX_LABEL_VALUE = 63;

interface Standing {
  /** Berth runs AppWrappers, rather than another controller. */
  runs: boolean;
  /** Those of this namespace can be queued. */
  queues: boolean;
  ownNamespace: string;
}

const asJob = jobReviewer(appWrapperJob);

export const appWrapperReviewer: Reviewer<AppWrapper> = {
  async setDefaults(review) {
    // The schema is applied after this stage, and refuses such an object in its own words.
    if (!isReadable(review.object)) return {};
    const { runs, queues, ownNamespace } = await standingOf(review);
    const findings = queues ? await asJob.setDefaults(review) : {};
    if (!runs || review.oldObject) return findings;
    // The seal must not rest on the validating webhook, which may be the one that is missing.
    const errors = await lackingRights(review);
    if (errors.length > 0) return { errors };
    stamp(review, await readKey(review.client, ownNamespace, review.signal));
    return findings;
  },

  async validate(review) {
    const standing = await standingOf(review);
    const own = standing.runs ? await judge(review, standing) : {};
    if (own.errors?.length || !standing.queues) return own;
    return { ...own, errors: (await asJob.validate(review)).errors };
  },
};

function isReadable(wrapper: AppWrapper): boolean {
  return appWrapper.safeParse(wrapper).success && componentsOf(wrapper).every(({ template }) => template);
}

async function standingOf({ client, signal, namespace, config }: Review<AppWrapper>): Promise<Standing> {
  const [crd, { webhooks = [] }, labelled] = await Promise.all([
    client.get(CRDS, { name: crdName(APP_WRAPPERS) }, { signal }),
    client.get(MUTATING_WEBHOOKS, { name: WEBHOOK_CONFIGURATION }, { signal }),
    client.get(NAMESPACES, { name: namespace }, { signal }),
  ]);
  const ownNamespace = webhooks[0]?.clientConfig.service?.namespace;
  if (!ownNamespace) throw new Error("Berth's mutating webhooks are not registered yet");
  return {
    runs: crd.metadata?.labels?.[OWNER_LABEL] !== undefined,
    queues: !['kube-system', ownNamespace].includes(namespace) && queuesWrappersIn(labelled, config),
    ownNamespace,
  };
}

function stamp({ object, namespace, user }: Review<AppWrapper>, key: string): void {
  const metadata = (object.metadata ??= {});
  metadata.labels = {
    ...metadata.labels,
    [WRAPPER_LABEL.user]: asLabelValue(user.username),
    [WRAPPER_LABEL.userId]: asLabelValue(user.uid),
  };
  metadata.annotations = { ...metadata.annotations, [WRAPPER_SEAL]: sealOf(object, namespace, key) };
}

function asLabelValue(text = ''): string {
  return text
    .slice(0, MAX_LABEL_VALUE)
    .replaceAll(/[^-.\w]/gu, '_')
    .replaceAll(/^[-._]+|[-._]+$/g, '');
}

async function judge(
  review: Review<AppWrapper>,
  { queues, ownNamespace }: Standing,
): Promise<Partial<Findings>> {
  const { object, oldObject: old, namespace, config } = review;
  const { warnings } = toleranceOf(object);
  if (old) {
    const errors = frozenFields(old, object);
    const changesPods = errors.length === 0 && changesPodSetInfos(old, object);
    return { errors: changesPods ? await lackingRights(review) : errors, warnings };
  }
  const faults = faultsOf(object, {
    namespace,
    ownNamespace,
    queued: queues && asksForQueue(object, config),
  });
  if (faults.errors.length > 0) return faults;
  const [errors, missing] = await Promise.all([lackingRights(review), missingCrds(review)]);
  return { errors, warnings: [...faults.warnings, ...missing, ...warnings] };
}
