import * as z from 'zod';
import type { Settings } from '../../api/berth/settings.ts';
import { validateFeatureObject } from '../features/validate.ts';

export interface Findings {
  errors: readonly string[];
  warnings: readonly string[];
}

/** Judges an object that its CRD's schema has already passed. It has no side effect. */
export type Validator = (kind: string, object: unknown, settings: Settings) => Findings;

export const VALIDATORS: ReadonlyMap<string, Validator> = new Map([['features', validateFeatureObject]]);

const MAX_LISTED = 10;

const admissionReview = z.object({
  request: z.object({ uid: z.string(), kind: z.object({ kind: z.string() }), object: z.unknown() }),
});

/** Throws if the text is no AdmissionReview. */
export function review(
  text: string,
  validate: Validator,
  settings: Settings,
): { allowed: boolean; answer: object } {
  const { uid, kind, object } = admissionReview.parse(JSON.parse(text)).request;
  const { errors, warnings } = validate(kind.kind, object, settings);
  const allowed = errors.length === 0;
  const response = {
    uid,
    allowed,
    status: allowed ? undefined : { code: 400, message: abridged(errors).join('; ') },
    // The API server drops a warning that holds a control character.
    warnings: abridged(warnings).map((warning) => warning.replaceAll(/\p{Cc}/gu, ' ')),
  };
  return { allowed, answer: { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response } };
}

function abridged(messages: readonly string[]): readonly string[] {
  const rest = messages.length - MAX_LISTED;
  return rest > 0 ? [...messages.slice(0, MAX_LISTED), `and ${rest} more`] : messages;
}
