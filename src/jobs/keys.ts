// What a job's labels and annotations ask of its Workload.
import type { QueueConfig } from '../api/kueue/config.ts';
import { ANNOTATION, LABEL } from '../api/kueue/names.ts';
import type { KubeObject } from '../kube/types.ts';

const MAX_INT32 = 2 ** 31 - 1;

export function queueOf({ metadata }: KubeObject): string | undefined {
  return metadata?.labels?.[LABEL.queueName] || undefined;
}

/** Its namespace and its owners also have a say. */
export function asksForQueue(object: KubeObject, config: QueueConfig): boolean {
  return config.manageJobsWithoutQueueName || queueOf(object) !== undefined;
}

export function priorityClassOf({ metadata }: KubeObject): string | undefined {
  return metadata?.labels?.[LABEL.priorityClass] || undefined;
}

/** The annotation is for names that are too long for a label. */
export function prebuiltNameOf({ metadata }: KubeObject): string | undefined {
  const key = LABEL.prebuiltWorkloadName;
  return metadata?.annotations?.[key] || metadata?.labels?.[key] || undefined;
}

export function executionLimitOf({ metadata }: KubeObject): number | undefined {
  return positiveInteger(metadata?.labels?.[LABEL.maxExecTimeSeconds]);
}

export function admissionGatesOf({ metadata }: KubeObject): string[] {
  const list = metadata?.annotations?.[ANNOTATION.admissionGatedBy]?.trim();
  return list ? list.split(',').map((gate) => gate.trim()) : [];
}

export function positiveInteger(text = ''): number | undefined {
  const value = /^\s*\+?\d+\s*$/.test(text) ? Number(text) : 0;
  return value > 0 && value <= MAX_INT32 ? value : undefined;
}
