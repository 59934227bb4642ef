import assert from 'node:assert/strict';
import { DEFAULT_QUEUE_CONFIG } from '../../../src/api/kueue/config.ts';
import { readQueueConfig } from '../../../src/api/kueue/config-file.ts';

const MINUTE = 60_000;
const header = (version) => `apiVersion: config.kueue.x-k8s.io/${version}\nkind: Configuration\n`;

const FULL = `${header('v1beta2')}
namespace: kueue-system
health:
  healthProbeBindAddress: :8081
leaderElection: {leaderElect: true}
controller: {groupKindConcurrency: {Job.batch: 5}}
clientConnection: {qps: 300, burst: 500}
manageJobsWithoutQueueName: true
managedJobsNamespaceSelector: {matchLabels: {team: a}}
integrations:
  frameworks: [pod, kubeflow.org/mpijob]
  externalFrameworks: [Run.v1.tekton.dev]
  labelKeysToCopy: [example.com/team]
waitForPodsReady:
  timeout: 1h30m
  recoveryTimeout: 1.5s
  blockAdmission: true
  requeuingStrategy: {timestamp: Creation, backoffLimitCount: 0, backoffBaseSeconds: 2, backoffMaxSeconds: 9}
fairSharing: {preemptionStrategies: [LessThanInitialShare]}
admissionFairSharing: {usageHalfLifeTime: 168h, resourceWeights: {cpu: 0.5}}
resources:
  excludeResourcePrefixes: [example.com/]
  transformations:
    - {input: nvidia.com/mig-1g.5gb, outputs: {example.com/memory: 5Gi}}
    - {input: a, strategy: Replace, multiplyBy: b}
  deviceClassMappings:
    - {name: gpus, deviceClassNames: [gpu.example.com]}
    - name: gpu.memory
      deviceClassNames: [mig.example.com]
      sources:
        - counter: {name: memory, driver: example.com, deviceSelector: {cel: {expression: "true"}}}
objectRetentionPolicies: {workloads: {afterFinished: 0s, afterDeactivatedByKueue: 2m}}
metrics:
  bindAddress: :8443
  enableClusterQueueResources: true
  localQueueMetrics: {localQueueSelector: {matchLabels: {shown: "yes"}}}
featureGates: {PartialAdmission: true, MultiKueue: false, TASCacheTopologyTree: true, PrioritizePreemptorWorkloads: true}
`;

describe("Kueue's configuration file", () => {
  it('gives the defaults when it says nothing', () => {
    for (const file of [{}, '', '# none\n', '---\n', 'waitForPodsReady:\nfairSharing:\nmultiKueue: {}\n'])
      assert.deepEqual(readQueueConfig(file), DEFAULT_QUEUE_CONFIG);
  });

  it('is read in full', () => {
    assert.deepEqual(readQueueConfig(FULL), {
      manageJobsWithoutQueueName: true,
      managedNamespaces: { matchLabels: { team: 'a' } },
      frameworks: ['pod', 'kubeflow.org/mpijob'],
      externalFrameworks: [{ group: 'tekton.dev', version: 'v1', kind: 'Run' }],
      labelKeysToCopy: ['example.com/team'],
      waitForPodsReady: {
        timeoutMs: 90 * MINUTE,
        recoveryTimeoutMs: 1500,
        blockAdmission: true,
        requeueBy: 'Creation',
        backoffLimitCount: 0,
        backoffBaseMs: 2000,
        backoffMaxMs: 9000,
      },
      fairSharing: { strategies: ['LessThanInitialShare'] },
      admissionFairSharing: {
        halfLifeMs: 168 * 60 * MINUTE,
        samplingIntervalMs: 5 * MINUTE,
        resourceWeights: new Map([['cpu', 0.5]]),
      },
      resources: {
        ignoreUndeclared: false,
        excludePrefixes: ['example.com/'],
        transformations: [
          { input: 'nvidia.com/mig-1g.5gb', strategy: 'Retain', outputs: { 'example.com/memory': '5Gi' } },
          { input: 'a', strategy: 'Replace', multiplyBy: 'b', outputs: {} },
        ],
        deviceClassMappings: [
          { name: 'gpus', deviceClassNames: ['gpu.example.com'] },
          {
            name: 'gpu.memory',
            deviceClassNames: ['mig.example.com'],
            counter: { name: 'memory', driver: 'example.com', selector: 'true' },
          },
        ],
      },
      retention: { afterFinishedMs: 0, afterDeactivatedMs: 2 * MINUTE },
      metrics: { clusterQueueResources: true, localQueues: { matchLabels: { shown: 'yes' } } },
    });
  });

  it('reads the same as editors save it', () => {
    const saved = `\uFEFF---\n${FULL.replace('Name: true', 'Name: yes')}---\n`.replaceAll('\n', ' \r\n');
    assert.deepEqual(readQueueConfig(saved), readQueueConfig(FULL));
  });

  it('queues only Jobs, as Kueue does, if it has a version and lists no framework', () => {
    assert.deepEqual(readQueueConfig(header('v1beta2')), {
      ...DEFAULT_QUEUE_CONFIG,
      frameworks: ['batch/job'],
    });
  });

  it('has recovery take as long as the start, or any time for 0s', () => {
    const recovery = (waitForPodsReady) =>
      readQueueConfig({ waitForPodsReady }).waitForPodsReady.recoveryTimeoutMs;
    assert.equal(recovery({ timeout: '2m' }), 2 * MINUTE);
    assert.equal(recovery({ timeout: '0s' }), 30 * MINUTE);
    assert.equal(recovery({ recoveryTimeout: '0s' }), undefined);
  });

  it("has v1beta1's own switches and defaults", () => {
    const read = (text) => readQueueConfig(header('v1beta1') + text);
    for (const text of ['', 'waitForPodsReady: {timeout: 1m}\nfairSharing: {enable: false}'])
      assert.deepEqual([read(text).waitForPodsReady, read(text).fairSharing], [undefined, undefined]);
    const { waitForPodsReady, fairSharing } = read(
      'waitForPodsReady: {enable: true}\nfairSharing: {enable: true}',
    );
    assert.deepEqual(waitForPodsReady, {
      ...DEFAULT_QUEUE_CONFIG.waitForPodsReady,
      timeoutMs: 5 * MINUTE,
      recoveryTimeoutMs: 5 * MINUTE,
      blockAdmission: true,
    });
    assert.deepEqual(fairSharing.strategies, ['LessThanOrEqualToFinalShare', 'LessThanInitialShare']);
  });

  it('honours the gates that switch a section off', () => {
    const file = { admissionFairSharing: {}, resources: { quotaCheckStrategy: 'IgnoreUndeclared' } };
    const effects = (featureGates) => {
      const config = readQueueConfig({ ...file, featureGates });
      const { waitForPodsReady, metrics, admissionFairSharing, resources } = config;
      return [waitForPodsReady, metrics.localQueues, admissionFairSharing, resources.ignoreUndeclared].map(
        Boolean,
      );
    };
    assert.deepEqual(effects({}), [true, true, true, true]);
    assert.deepEqual(effects({ DisableWaitForPodsReady: true }), [false, true, true, true]);
    assert.deepEqual(effects({ LocalQueueMetrics: false }), [true, false, true, true]);
    assert.deepEqual(effects({ AdmissionFairSharing: false }), [true, true, false, true]);
    assert.deepEqual(effects({ QuotaCheckStrategy: false }), [true, true, true, false]);
  });

  it('is refused with the place and the cause', () => {
    const mappings = (...items) => `resources: {deviceClassMappings: [${items.join(', ')}]}`;
    // prettier-ignore
    for (const [text, fault] of [
      ['multiKueue: {origin: a}', /^multiKueue: Berth does not support MultiKueue$/],
      ['metrics: {customLabels: [{name: team}]}', /^metrics\.customLabels: Berth does not support/],
      ['featureGates: {ConcurrentAdmission: true}', /^featureGates\.ConcurrentAdmission: Berth does not support/],
      ['featureGates: {PartialAdmission: false}', /^featureGates\.PartialAdmission: Berth cannot switch this off/],
      ['featureGates: {constructor: true}', /^featureGates\.constructor: is not a feature gate/],
      ['waitForPodsReady: {enable: true}', /^waitForPodsReady\.enable: is not a known field$/],
      ['webhook: {fairSharing: {}}', /^webhook\.fairSharing: is not a known field$/],
      ['waitForPodsReady: {timeout: 300}', /^waitForPodsReady\.timeout: must be a duration/],
      ['waitForPodsReady: {timeout: 1d}', /^waitForPodsReady\.timeout: must be a duration/],
      ['waitForPodsReady: {recoveryTimeout: -1s}', /^waitForPodsReady\.recoveryTimeout: must be a duration of 0 or more/],
      ['waitForPodsReady: {requeuingStrategy: {backoffLimitCount: -1}}', /backoffLimitCount: /],
      ['fairSharing: {}', /^fairSharing\.preemptionStrategies: /],
      ['fairSharing: {preemptionStrategies: [LessThanInitialShare, LessThanOrEqualToFinalShare]}', /must be one strategy/],
      ['admissionFairSharing: {resourceWeights: {cpu: -1}}', /resourceWeights\.cpu: /],
      ['integrations: {frameworks: [job]}', /^integrations\.frameworks\[0\]: .*batch\/job/],
      ['integrations: {frameworks: [pod, pod]}', /^integrations\.frameworks\[1\]: pod is named twice/],
      ['integrations: {externalFrameworks: [Run.v1]}', /must be Kind\.version\.group/],
      ['managedJobsNamespaceSelector: {matchExpressions: [{key: a, operator: In}]}', /matchExpressions\[0\]\.values: /],
      ['resources: {transformations: [{input: a}, {input: a}]}', /transformations\[1\]: a is named twice/],
      ['resources: {transformations: [{input: a, outputs: {b: lots}}]}', /outputs\.b: "lots" is not a quantity/],
      ['resources: {quotaCheckStrategy: IgnoreUndeclared, excludeResourcePrefixes: [a]}', /does not go with/],
      [mappings('{name: a, deviceClassNames: [c]}', '{name: b, deviceClassNames: [c]}'), /\[1\]: c is named twice/],
      [mappings('{name: a, deviceClassNames: [c], sources: [{capacity: {}}]}'), /does not support capacity sources/],
      [`${header('v1beta1')}integrations: {podOptions: {podSelector: {}}}`, /does not support podOptions/],
      [header('v1alpha2'), /^apiVersion: must be config\.kueue\.x-k8s\.io\/v1beta2 or v1beta1/],
      ['namespace: a\nnamespace: b', /^line 2: /],
      ['namespace: a\n---\nnamespace: b', /2 YAML documents/],
      ['```yaml\nnamespace: a\n```', /^line 1: a Markdown fence/],
      ['kind:\u00a0Configuration\nnamespace: a', /^line 1: a no-break space/],
      ['- a', /expected object/],
      ['#'.repeat(2 ** 20 + 1), /over the limit/],
    ])
      assert.throws(() => readQueueConfig(text), { message: fault }, text.slice(0, 100));
  });
});
