import * as z from 'zod';
import { convert } from '../../api/kueue/conversion.ts';
import { messageOf } from '../../kube/errors.ts';
import type { KubeObject } from '../../kube/types.ts';

const conversionReview = z.object({
  request: z.object({
    uid: z.string(),
    desiredAPIVersion: z.string(),
    objects: z.array(z.custom<KubeObject>()),
  }),
});

/** Throws if the text is no ConversionReview. It needs no settings, so objects can be read whatever those are. */
export function answerConversion(text: string): object {
  const { uid, desiredAPIVersion, objects } = conversionReview.parse(JSON.parse(text)).request;
  let response;
  try {
    // Server-side apply sends parts of objects, and wants metadata back even where it sent none.
    const convertedObjects = objects.map((object) => ({
      metadata: {},
      ...convert(object, desiredAPIVersion),
    }));
    response = { uid, convertedObjects, result: { status: 'Success' } };
  } catch (error) {
    response = { uid, result: { status: 'Failure', message: messageOf(error) } };
  }
  return { apiVersion: 'apiextensions.k8s.io/v1', kind: 'ConversionReview', response };
}
