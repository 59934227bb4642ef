import { formatQuantity, NANOS_PER_UNIT, parseQuantity } from '../../api/quantity.ts';
import type { Pod } from '../../kube/types.ts';
import type { Findings } from '../webhooks/review.ts';

type PodSpec = NonNullable<Pod['spec']>;
type Container = PodSpec['containers'][number];

const SGX = 'sgx.intel.com/';
export const EPC = `${SGX}epc`;
const QUOTE_PROVIDER = `${SGX}quote-provider`;
const AESMD = 'aesmd';
const AESMD_MOUNT = { name: 'aesmd-socket', mountPath: '/var/run/aesmd' };
const AESMD_VARIABLE = { name: 'SGX_AESM_ADDR', value: '1' };

/** Gives each container that asks for enclave memory what it needs to use it. A second run changes nothing. */
export function mutateSgxPod(pod: Pod): Partial<Findings> {
  const { spec } = pod;
  const containers = spec?.containers ?? [];
  const errors = containers.flatMap(faultsOf);
  const users = containers.filter(({ resources }) => resources?.limits?.[EPC] !== undefined);
  if (!spec || errors.length > 0 || users.length === 0) return { errors };

  const annotations = ((pod.metadata ??= {}).annotations ??= {});
  const nanos = users.reduce((total, { resources }) => total + (nanosOf(resources?.limits?.[EPC]) ?? 0n), 0n);
  if (nanos > 0n) annotations[EPC] = formatQuantity({ nanos, notation: 'binary' });

  const provider = annotations[QUOTE_PROVIDER];
  for (const container of users) {
    askForOne(container, `${SGX}enclave`);
    if (container.name === provider) askForOne(container, `${SGX}provision`);
  }
  if (provider === AESMD) connectToAesmd(spec, users);
  else if (provider && !users.some(({ name }) => name === provider)) {
    return { warnings: [`${QUOTE_PROVIDER} has no effect: it names no container that asks for ${EPC}`] };
  }
  return {};
}

function faultsOf({ name, resources }: Container): string[] {
  const { limits = {}, requests = {} } = resources ?? {};
  const asked = Object.keys({ ...limits, ...requests }).filter((resource) => resource.startsWith(SGX));
  return asked.flatMap((resource) => {
    const limit = nanosOf(limits[resource]);
    if (limit === undefined || limit !== nanosOf(requests[resource] ?? limits[resource])) {
      return `container ${name}: the request and the limit of ${resource} must be equal`;
    }
    return limit % NANOS_PER_UNIT === 0n ? [] : `container ${name}: ${resource} must be a whole number`;
  });
}

function nanosOf(quantity = ''): bigint | undefined {
  return parseQuantity(quantity)?.nanos;
}

function askForOne(container: Container, resource: string): void {
  const resources = (container.resources ??= {});
  (resources.limits ??= {})[resource] = '1';
  (resources.requests ??= {})[resource] = '1';
}

function connectToAesmd(spec: PodSpec, users: readonly Container[]): void {
  for (const container of users) {
    const [mounts, env] = [(container.volumeMounts ??= []), (container.env ??= [])];
    if (!mounts.some(({ mountPath }) => mountPath === AESMD_MOUNT.mountPath)) mounts.push({ ...AESMD_MOUNT });
    // Of two variables with one name, a container gets the later.
    const present = env.findLast(({ name }) => name === AESMD_VARIABLE.name);
    if (present?.value !== AESMD_VARIABLE.value) env.push({ ...AESMD_VARIABLE });
  }

  const volumes = (spec.volumes ??= []);
  if (volumes.some(({ name }) => name === AESMD_MOUNT.name)) return;
  // Alone in its pod, aesmd is the node's daemon.
  const isSidecar = users.length > 1 && users.some(({ name }) => name === AESMD);
  const source = isSidecar
    ? { emptyDir: { medium: 'Memory' } }
    : { hostPath: { path: AESMD_MOUNT.mountPath, type: 'DirectoryOrCreate' } };
  volumes.push({ name: AESMD_MOUNT.name, ...source });
}
