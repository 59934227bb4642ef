import * as z from 'zod';
import { abridged } from '../../api/abridged.ts';
import type { Settings } from '../../api/berth/settings.ts';
import { validateDevicePolicy } from '../devices/validate.ts';
import { validateFeatureObject } from '../features/validate.ts';
import type { Operation } from './json-patch.ts';

export interface Findings {
  errors: readonly string[];
  warnings: readonly string[];
}

export interface Reviewed {
  allowed: boolean;
  answer: object;
}

/** Judges an object that its CRD's schema has already passed. It has no side effect. */
export type Validator = (kind: string, object: unknown, settings: Settings) => Findings;

export const VALIDATORS: ReadonlyMap<string, Validator> = new Map([
  ['devices', validateDevicePolicy],
  ['features', validateFeatureObject],
]);

const MAX_LISTED = 10;

const admissionRequest = z.object({
  uid: z.string(),
  namespace: z.string().optional(),
  kind: z.object({ kind: z.string() }),
  object: z.unknown(),
});
const admissionReview = z.object({ request: admissionRequest });

/** Throws if the text is no AdmissionReview. */
export function readRequest(text: string): z.infer<typeof admissionRequest> {
  return admissionReview.parse(JSON.parse(text)).request;
}

export function review(text: string, validate: Validator, settings: Settings): Reviewed {
  const { uid, kind, object } = readRequest(text);
  return answerTo(uid, validate(kind.kind, object, settings));
}

export function answerTo(
  uid: string,
  { errors, warnings }: Findings,
  patch: readonly Operation[] = [],
): Reviewed {
  const allowed = errors.length === 0;
  const response = {
    uid,
    allowed,
    status: allowed ? undefined : { code: 400, message: abridged(errors, MAX_LISTED, String).join('; ') },
    // The API server drops a warning that holds a control character.
    warnings: abridged(warnings, MAX_LISTED, String).map((warning) => warning.replaceAll(/\p{Cc}/gu, ' ')),
    ...(allowed &&
      patch.length > 0 && {
        patchType: 'JSONPatch',
        patch: Buffer.from(JSON.stringify(patch)).toString('base64'),
      }),
  };
  return { allowed, answer: { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response } };
}
