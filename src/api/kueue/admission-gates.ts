// The annotation that keeps a job or a Workload out of its queue until each controller has taken its own name off.
import { objectName } from './fields.ts';
import { ANNOTATION } from './names.ts';

interface Annotated {
  metadata?: { annotations?: Record<string, string> };
}

const PATH = `metadata.annotations[${ANNOTATION.admissionGatedBy}]`;
const MAX_LENGTH = 63;
const DOMAIN_AND_PATH = /^([^/]+)\/[\w/\-.~%!$&'()*+;=:]+$/;

function gatesOf({ metadata }: Annotated): string[] {
  const text = metadata?.annotations?.[ANNOTATION.admissionGatedBy];
  return text ? text.split(',').map((gate) => gate.trim()) : [];
}

export function* admissionGateFaults(object: Annotated, oldObject?: Annotated): Iterable<string> {
  const gates = gatesOf(object);
  if (oldObject) {
    const earlier = new Set(gatesOf(oldObject));
    if (gates.some((gate) => !earlier.has(gate))) yield `${PATH}: after creation, gates can only be removed`;
    return;
  }
  if (new Set(gates).size < gates.length) yield `${PATH}: a gate is named twice`;
  for (const gate of gates) {
    if (gate.length > MAX_LENGTH) yield `${PATH}: a gate's name may have at most ${MAX_LENGTH} characters`;
    else if (!objectName.safeParse(DOMAIN_AND_PATH.exec(gate)?.[1]).success)
      yield `${PATH}: ${JSON.stringify(gate)} must be a domain and a path, such as example.com/budget`;
  }
}
