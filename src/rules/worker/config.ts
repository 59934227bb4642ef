import { parseDuration } from '../../api/duration.ts';
import { compileRegexp, RegexpError } from '../regexp.ts';
import { quote } from '../text.ts';
import { readRules } from './custom.ts';
import { DEFAULT_CONFIG, type DeviceLabels, type WorkerConfig } from './defaults.ts';
import { type Field, readDocument } from './document.ts';

export type { WorkerConfig };

const PCI_FIELDS = ['class', 'vendor', 'device', 'subsystem_vendor', 'subsystem_device'];
const USB_FIELDS = ['class', 'vendor', 'device', 'serial'];

const MIN_INTERVAL_MS = 1000;

/**
 * Reads an nfd-worker.conf, or throws an error that names the faulty key. `ignored` has the paths of the keys and
 * list items that mean nothing.
 */
export function parseWorkerConfig(text: string): { config: WorkerConfig; ignored: string[] } {
  const { root, ignored } = readDocument(text);
  const top = root.keys('core', 'sources');
  // prettier-ignore
  const core = top.core.keys(
    'sleepInterval', 'featureSources', 'labelSources', 'sources', 'labelWhiteList', 'noPublish', 'noPublishFeatures',
    // These shaped only NFD's own pods and objects.
    'klog', 'ownerRefs', 'noOwnerRefs',
  );
  const sources = top.sources.keys('cpu', 'kernel', 'pci', 'usb', 'custom', 'fake', 'local');
  const cpuid = sources.cpu.keys('cpuid').cpuid.keys('attributeBlacklist', 'attributeWhitelist');
  const kernel = sources.kernel.keys('kconfigFile', 'configOpts');
  sources.local.keys();

  // The old name wins, as in NFD.
  if (!core.sources.isEmpty && !core.labelSources.isMissing)
    core.labelSources.ignore('core.sources replaces it');
  const labelSources = core.sources.isEmpty ? core.labelSources : core.sources;

  const config: WorkerConfig = {
    sleepIntervalMs: readInterval(core.sleepInterval),
    featureSources: readSources(core.featureSources, DEFAULT_CONFIG.featureSources),
    labelSources: readSources(labelSources, DEFAULT_CONFIG.labelSources),
    labelWhiteList: readPattern(core.labelWhiteList),
    noPublish: core.noPublish.boolean(),
    noPublishFeatures: core.noPublishFeatures.texts(),
    attributeBlacklist: textsOr(cpuid.attributeBlacklist, DEFAULT_CONFIG.attributeBlacklist),
    attributeWhitelist: cpuid.attributeWhitelist.texts(),
    kconfigFile: kernel.kconfigFile.text(),
    configOpts: textsOr(kernel.configOpts, DEFAULT_CONFIG.configOpts),
    pci: readDeviceLabels(sources.pci, PCI_FIELDS, DEFAULT_CONFIG.pci),
    usb: readDeviceLabels(sources.usb, USB_FIELDS, DEFAULT_CONFIG.usb),
    custom: readRules(sources.custom),
    fake: readFake(sources.fake),
  };
  return { config, ignored };
}

function textsOr(field: Field, usual: readonly string[]): readonly string[] {
  return field.isMissing ? usual : field.texts();
}

function readInterval(field: Field): number {
  if (field.isEmpty) return DEFAULT_CONFIG.sleepIntervalMs;
  // Go counts a bare number in nanoseconds.
  const ms = field.number === undefined ? readDuration(field) : field.number / 1e6;
  return ms > 0 ? Math.max(ms, MIN_INTERVAL_MS) : Infinity;
}

function readDuration(field: Field): number {
  const text = field.text();
  return parseDuration(text) ?? field.fail(`${quote(text)} is not a duration such as 60s or 1h30m`);
}

/** The list is applied in order: `all` adds the usual sources, and `-name` takes one away. */
function readSources(field: Field, usual: readonly string[]): readonly string[] {
  if (field.isMissing) return usual;
  const enabled = new Set<string>();
  for (const item of field.items()) {
    const written = item.text();
    const name = written.replace(/^-/, '');
    if (written === 'all') for (const each of usual) enabled.add(each);
    else if (name !== 'fake' && !usual.includes(name))
      item.ignore(`there is no such source as ${quote(name)}`);
    else if (name === written) enabled.add(name);
    else enabled.delete(name);
  }
  return [...enabled].sort();
}

function readPattern(field: Field): string {
  const pattern = field.text();
  try {
    if (pattern) compileRegexp(pattern);
  } catch (error) {
    if (!(error instanceof RegexpError)) throw error;
    field.fail(error.message);
  }
  return pattern;
}

function readDeviceLabels(source: Field, order: readonly string[], usual: DeviceLabels): DeviceLabels {
  const { deviceClassWhitelist, deviceLabelFields } = source.keys(
    'deviceClassWhitelist',
    'deviceLabelFields',
  );
  for (const item of deviceClassWhitelist.items()) {
    if (!/^[\da-f]{0,4}$/i.test(item.text())) item.ignore('a class is up to four hex digits, without 0x');
  }
  for (const item of deviceLabelFields.items()) {
    if (!order.includes(item.text())) item.ignore(`it is none of ${order.join(', ')}`);
  }
  const listed = deviceLabelFields.texts();
  const fields = order.filter((name) => listed.includes(name));
  return {
    deviceClassWhitelist: textsOr(deviceClassWhitelist, usual.deviceClassWhitelist).map((id) =>
      id.toLowerCase(),
    ),
    deviceLabelFields: fields.length > 0 ? fields : usual.deviceLabelFields,
  };
}

function readFake(source: Field): WorkerConfig['fake'] {
  const usual = DEFAULT_CONFIG.fake;
  const given = source.keys('labels', 'flagFeatures', 'attributeFeatures', 'instanceFeatures');
  // Go adds a map's entries to the default ones.
  const merged = (name: 'labels' | 'attributeFeatures'): Record<string, string> => ({
    ...(given[name].isMissing || given[name].isMap ? usual[name] : {}),
    ...given[name].textMap(),
  });
  return {
    labels: merged('labels'),
    flagFeatures: textsOr(given.flagFeatures, usual.flagFeatures),
    attributeFeatures: merged('attributeFeatures'),
    instanceFeatures: given.instanceFeatures.isMissing
      ? usual.instanceFeatures
      : given.instanceFeatures.items().map((item) => item.textMap()),
  };
}
