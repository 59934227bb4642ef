import type { KindName } from '../../api/crd.ts';
import type { Reviewer } from './reviewer.ts';

export const REVIEWERS: ReadonlyMap<KindName, Reviewer> = new Map<KindName, Reviewer>([]);
