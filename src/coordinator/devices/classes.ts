import { attributeText } from '../../api/berth/attributes.ts';
import { DRA_DRIVER, OWNER_LABEL } from '../../api/berth/names.ts';
import { digestOf } from '../../api/digest.ts';
import type { DevicePolicy } from '../../api/kinds.ts';
import type { WatchCache } from '../../kube/cache.ts';
import { isRefusal, messageOf, unlessNotFound } from '../../kube/errors.ts';
import { nameOf, ownedBy, subjectOf, unchangedSince } from '../../kube/objects.ts';
import { DEVICE_CLASSES } from '../../kube/resources.ts';
import type { DeviceClass } from '../../kube/types.ts';
import type { Enqueue, Runner } from '../runner.ts';
import type { Reason } from './verdict.ts';

const MARK = 'devices';
const REASON = 'NoDeviceClass';
const NO_API = 'The cluster does not serve resource.k8s.io/v1, which came with Kubernetes 1.34';
const API_RETRY_MS = 300_000;

/** Keeps a DeviceClass for each DevicePolicy that asks for DRA. */
export class DeviceClasses {
  readonly #runner: Runner;
  readonly #policies: WatchCache<DevicePolicy>;
  readonly #onFaultChange: (policy: DevicePolicy) => void;
  readonly #enqueue: Enqueue;
  /** By the UID of each policy that has been looked at. */
  readonly #faults = new Map<string | undefined, string | undefined>();
  #classes: WatchCache<DeviceClass> | 'unserved' | undefined;

  constructor(
    runner: Runner,
    policies: WatchCache<DevicePolicy>,
    onFaultChange: (policy: DevicePolicy) => void,
    apiRetryMs = API_RETRY_MS,
  ) {
    this.#runner = runner;
    this.#policies = policies;
    this.#onFaultChange = onFaultChange;
    this.#enqueue = runner.control('device-classes', (name) => this.#reconcile(name));
    policies.onChange((change) => {
      if (change.before?.metadata?.uid !== change.after?.metadata?.uid)
        this.#faults.delete(change.before?.metadata?.uid);
      this.#enqueue(nameOf(subjectOf(change)));
    });

    // The runner would wait for ever on a watch of a kind that the cluster lacks.
    const probe = runner.control('device-class-api', async (key) => {
      const { client, signal } = runner;
      if (await client.list(DEVICE_CLASSES, { limit: 1, signal }).catch(unlessNotFound)) return this.#watch();
      this.#classes = 'unserved';
      this.#enqueueAll();
      probe(key, apiRetryMs);
    });
    probe(DEVICE_CLASSES.plural);
  }

  /** Why a policy lacks its class. Until that is known, it is what the last leader found. */
  faultOf({ metadata, spec, status }: DevicePolicy): Reason | undefined {
    const message = this.#faults.has(metadata?.uid)
      ? this.#faults.get(metadata?.uid)
      : status?.conditions?.find(({ reason }) => reason === REASON)?.message;
    return spec.api === 'DRA' && message ? { reason: REASON, message } : undefined;
  }

  #watch(): void {
    const classes = (this.#classes = this.#runner.watch(DEVICE_CLASSES));
    classes.onChange((change) => this.#enqueue(nameOf(subjectOf(change))));
    void classes.whenSynced.then(() => this.#enqueueAll());
  }

  #enqueueAll(): void {
    for (const policy of this.#policies.list()) this.#enqueue(nameOf(policy));
  }

  async #reconcile(name: string): Promise<void> {
    const [classes, found] = [this.#classes, this.#policies.get(name)];
    const policy = found?.spec.api === 'DRA' ? found : undefined;
    if (classes === 'unserved') return this.#report(policy, NO_API);
    if (!classes?.synced) return;

    const stored = classes.get(name);
    if (stored && stored.metadata?.labels?.[OWNER_LABEL] !== MARK)
      return this.#report(
        policy,
        `Someone else has made a DeviceClass ${name}: delete it, or rename this policy`,
      );
    try {
      await this.#write(policy && classOf(policy), stored);
      this.#report(policy, undefined);
    } catch (error) {
      if (isRefusal(error)) this.#report(policy, `Its DeviceClass cannot be written: ${messageOf(error)}`);
      throw error;
    }
  }

  async #write(wanted: DeviceClass | undefined, stored: DeviceClass | undefined): Promise<void> {
    const { client } = this.#runner;
    if (wanted && !stored) await client.create(DEVICE_CLASSES, wanted);
    else if (stored && !wanted) {
      const options = { preconditions: unchangedSince(stored) };
      await client.delete(DEVICE_CLASSES, { name: nameOf(stored) }, options).catch(unlessNotFound);
    } else if (wanted && stored && essence(wanted) !== essence(stored)) {
      const metadata = { ...stored.metadata, ownerReferences: wanted.metadata?.ownerReferences };
      await client.replace(DEVICE_CLASSES, { ...wanted, metadata });
    }
  }

  #report(policy: DevicePolicy | undefined, fault: string | undefined): void {
    if (!policy) return;
    const before = this.faultOf(policy)?.message;
    this.#faults.set(policy.metadata?.uid, fault);
    if (fault !== before) this.#onFaultChange(policy);
  }
}

function classOf(policy: DevicePolicy): DeviceClass {
  const name = nameOf(policy);
  const expression = `device.driver == '${DRA_DRIVER}' && device.attributes['${DRA_DRIVER}'].policy == '${attributeText(name)}'`;
  return {
    metadata: { name, labels: { [OWNER_LABEL]: MARK }, ownerReferences: [ownedBy(policy)] },
    spec: { selectors: [{ cel: { expression } }] },
  };
}

function essence({ metadata, spec }: DeviceClass): string {
  return digestOf([metadata?.ownerReferences, spec]);
}
