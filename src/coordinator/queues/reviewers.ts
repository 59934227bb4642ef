import { APP_WRAPPERS } from '../../api/appwrapper.ts';
import type { KindName } from '../../api/crd.ts';
import { appWrapperReviewer } from './appwrapper/reviewer.ts';
import { KUEUE_REVIEWERS } from './checks/index.ts';
import { JOB_REVIEWERS } from './jobs/reviewers.ts';
import { POD_REVIEWERS } from './pods/reviewers.ts';
import type { Reviewer } from './reviewer.ts';

export const REVIEWERS: ReadonlyMap<KindName, Reviewer> = new Map<KindName, Reviewer>([
  ...KUEUE_REVIEWERS,
  ...JOB_REVIEWERS,
  ...POD_REVIEWERS,
  // In place of the one that it has as a job.
  [APP_WRAPPERS, appWrapperReviewer],
]);
