import { crdName, type KindName } from '../api/crd.ts';
import { hasCondition } from '../kube/objects.ts';
import { CRDS } from '../kube/resources.ts';
import type { CustomResourceDefinition } from '../kube/types.ts';
import type { Runner } from './runner.ts';

export function isServed(crd: CustomResourceDefinition | undefined, { version }: KindName): boolean {
  const listed = crd?.spec.versions.some(({ name, served }) => served && name === version);
  return crd !== undefined && listed === true && hasCondition(crd, 'Established');
}

/** Runs what `setUp` puts on a runner of its own, for as long as another project's CRD is installed. */
export function whileServed(parent: Runner, kind: KindName, setUp: (runner: Runner) => void): void {
  const name = crdName(kind);
  const crds = parent.watchOne(CRDS, name);
  let running: Runner | undefined;
  const review = parent.control(name, async () => {
    const served = isServed(crds.get(name), kind);
    if (served && !running) {
      running = parent.child();
      setUp(running);
      running.start();
    } else if (!served && running) {
      await running.stop();
      running = undefined;
    }
  });
  crds.onChange(() => review(name));
}
