import type { FeatureSettings } from '../../api/berth/node-policy.ts';
import { type Settings, settings as settingsSchema } from '../../api/berth/settings.ts';
import type { NodeFeatureDiscovery } from '../../api/kinds.ts';
import { messageOf } from '../../kube/errors.ts';
import { parseMasterConfig } from '../../rules/master.ts';
import { compileRegexp } from '../../rules/regexp.ts';
import { parseWorkerConfig } from '../../rules/worker/config.ts';
import { parseCustomRules } from '../../rules/worker/custom.ts';
import type { Findings } from '../webhooks/review.ts';

type DiscoverySpec = NonNullable<NodeFeatureDiscovery['spec']>;

export interface InstallSettings extends Findings {
  settings: FeatureSettings;
  /** Selects further namespaces whose NodeFeatures count. */
  namespaceSelector?: string;
}

/** What the chart's values ask for. With any error, the settings are not to be used. */
export function fromValues({
  master,
  worker,
  taintKeys,
  instance,
  topology,
}: Settings['features']): InstallSettings {
  const workerConfig = Object.keys(worker).length > 0 ? JSON.stringify(worker) : undefined;
  const findings = examine({
    'features.master': () => parseMasterConfig(master).ignored,
    'features.worker': () => parseWorkerConfig(workerConfig ?? '').ignored,
  });
  const { publishing, namespaceSelector } = parseMasterConfig(findings.errors.length > 0 ? {} : master);
  return {
    ...findings,
    namespaceSelector,
    settings: {
      publishing,
      taintKeys,
      workerConfig,
      instance: instance || undefined,
      topology: topology.enabled ? { excludeList: topology.excludeList } : undefined,
    },
  };
}

/** Each field that a NodeFeatureDiscovery sets takes the place of the install's. */
export function withDiscovery(
  base: FeatureSettings,
  spec: DiscoverySpec,
  { topology }: Settings['features'],
): FeatureSettings {
  const { publishing } = base;
  return {
    ...base,
    publishing: {
      ...publishing,
      extraLabelNs: spec.extraLabelNs ?? publishing.extraLabelNs,
      labelWhiteList: spec.labelWhiteList || publishing.labelWhiteList,
      resourceLabels: spec.resourceLabels ?? publishing.resourceLabels,
      enableTaints: spec.enableTaints ?? publishing.enableTaints,
    },
    instance: spec.instance || base.instance,
    workerConfig: spec.workerConfig?.configData ?? base.workerConfig,
    customRules: spec.customConfig?.configData,
    topology: (spec.topologyUpdater ?? topology.enabled) ? { excludeList: topology.excludeList } : undefined,
  };
}

const checked = new WeakMap<DiscoverySpec, Findings>();

/** Parsing a configuration is dear, and its conditions are reviewed whenever a node answers. */
export function checkDiscovery(spec: DiscoverySpec = {}): Findings {
  const findings = checked.get(spec) ?? examineDiscovery(spec);
  checked.set(spec, findings);
  return findings;
}

function examineDiscovery(spec: DiscoverySpec): Findings {
  const { errors, warnings } = examine({
    'spec.workerConfig.configData': () => parseWorkerConfig(spec.workerConfig?.configData ?? '').ignored,
    'spec.customConfig.configData': () => parseCustomRules(spec.customConfig?.configData ?? '').ignored,
    'spec.labelWhiteList': () => void compileRegexp(spec.labelWhiteList ?? ''),
    'spec.instance': () => {
      const { success } = settingsSchema.safeParse({ features: { instance: spec.instance } });
      if (!success) throw new Error('it must be a DNS name');
    },
  });
  const pruner =
    "spec.prunerOnDelete has no effect: once this is deleted, nodes get what the install's settings give them";
  return { errors, warnings: spec.prunerOnDelete ? [...warnings, pruner] : warnings };
}

/** Each check, by the path of what it reads, throws or returns what it ignored. */
function examine(checks: Record<string, () => readonly string[] | undefined>): Findings {
  const errors: string[] = [];
  const warnings: string[] = [];
  for (const [path, check] of Object.entries(checks)) {
    try {
      warnings.push(...(check() ?? []).map((key) => `${path}: ignored: ${key}`));
    } catch (error) {
      errors.push(`${path}: ${messageOf(error)}`);
    }
  }
  return { errors, warnings };
}
