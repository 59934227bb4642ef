import type { KindName } from '../../../api/crd.ts';
import { DEPLOYMENTS, PODS, STATEFUL_SETS } from '../../../kube/resources.ts';
import type { Reviewer } from '../reviewer.ts';
import { podReviewer } from './pod-reviewer.ts';
import { deploymentReviewer, statefulSetReviewer } from './set-reviewers.ts';

export const POD_REVIEWERS: readonly (readonly [KindName, Reviewer])[] = [
  [PODS, podReviewer],
  [DEPLOYMENTS, deploymentReviewer],
  [STATEFUL_SETS, statefulSetReviewer],
];
