import { parseAllDocuments } from 'yaml';
import { DEFAULT_NAMESPACE } from '../../src/api/berth/names.ts';
import { run } from '../lab/processes.ts';
import { helm } from '../lab/programs.ts';

interface Manifest {
  kind: string;
  metadata: { name: string };
}

const NAMESPACE = {
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: {
    name: DEFAULT_NAMESPACE,
    // Without the label that all else has, so that a selector can spare the users' objects in it from an uninstall.
    labels: { 'pod-security.kubernetes.io/enforce': 'privileged' },
  },
};

/** kubectl applies in order. Policies precede the rights that they limit, and pods follow all that they use. */
const FIRST = ['ValidatingAdmissionPolicy', 'ValidatingAdmissionPolicyBinding'];
const LAST = ['Deployment', 'DaemonSet'];

/** The chart's objects with default values, in an order that does not depend on Helm's version. */
export async function installObjects(chart: string): Promise<object[]> {
  const options = [`--namespace=${DEFAULT_NAMESPACE}`, '--no-hooks', '--kube-version=1.34.0'];
  const rendered = await run([await helm(), 'template', 'berth', chart, ...options]);
  const objects = parseAllDocuments(rendered).flatMap(
    (document) => (document.toJS() as Manifest | null) ?? [],
  );
  const stage = ({ kind }: Manifest): number => (FIRST.includes(kind) ? 0 : LAST.includes(kind) ? 2 : 1);
  const key = (object: Manifest): string => `${stage(object)} ${object.kind} ${object.metadata.name}`;
  return [NAMESPACE, ...objects.sort((a, b) => (key(a) < key(b) ? -1 : 1))];
}
