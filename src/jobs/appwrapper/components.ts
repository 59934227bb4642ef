// The objects that an AppWrapper's templates become.
import {
  APP_WRAPPERS,
  type AppWrapper,
  type Component,
  type Template,
  WRAPPER_LABEL,
  WRAPPER_UID,
} from '../../api/appwrapper.ts';
import { digestOf } from '../../api/digest.ts';
import { nameOf } from '../../kube/objects.ts';
import { applyChanges, merged } from '../templates.ts';
import { controlledBy } from '../workload.ts';
import { avoidUnhealthyGpus } from './autopilot.ts';
import { podTemplateAt } from './paths.ts';
import { completed, podSetsOf } from './pod-sets.ts';

// As the API server makes names.
const MAX_PREFIX = 58;
const SUFFIX = 5;

export function componentsOf({ spec }: AppWrapper): Component[] {
  return spec?.components ?? [];
}

/** Covers all that decides which objects are created, and nothing that a queue changes. */
export function contentOf(wrapper: AppWrapper): string {
  const components = componentsOf(wrapper).map(({ template, podSets }) => [template, podSets]);
  return digestOf([components, wrapper.spec?.managedBy]);
}

/** A generated name is the same at each try, so that a creation whose answer was lost leaves no twin. */
export function componentName(wrapper: AppWrapper, { metadata }: Template, index: number): string {
  const suffix = digestOf([wrapper.metadata?.uid, index]).slice(0, SUFFIX);
  return metadata?.name || `${metadata?.generateName?.slice(0, MAX_PREFIX)}${suffix}`;
}

/** Throws a `StartConflict` if a template has another value for a key that is to be added. */
export function objectFor(wrapper: AppWrapper, component: Component, index: number): Template {
  const { namespace, uid = '' } = wrapper.metadata ?? {};
  const { labels, annotations, finalizers } = component.template.metadata ?? {};
  const own = { [WRAPPER_LABEL.name]: nameOf(wrapper) };
  const object = completed(component.template);
  object.metadata = {
    name: componentName(wrapper, component.template, index),
    namespace,
    labels: { ...labels, ...own },
    annotations,
    finalizers,
    ownerReferences: [{ ...controlledBy(APP_WRAPPERS, wrapper), blockOwnerDeletion: true }],
  };
  for (const [position, { path }] of podSetsOf(component).entries()) {
    const info = component.podSetInfos?.[position] ?? {};
    const template = podTemplateAt(object, path);
    applyChanges(template, merged(info, { labels: own }));
    template.metadata = {
      ...template.metadata,
      annotations: { ...template.metadata?.annotations, [WRAPPER_UID]: uid },
    };
    if (template.spec) avoidUnhealthyGpus(template.spec);
  }
  return object;
}
