import { type ConfigFile, quote, Refusal } from '../provisioning.ts';
import { SERVICES } from './cards.ts';

/** What is left out stays as the driver has it. */
export interface QatConfig {
  services?: readonly string[];
  autoReset?: string;
}

/** Reads qat.conf: lines of `Key=value`. */
export function parseQatConfig({ name, text }: ConfigFile): QatConfig {
  const config: QatConfig = {};
  const seen = new Set<string>();
  for (const [index, raw] of text.split(/\r\n?|\n/).entries()) {
    const line = raw.trim();
    // The driver's own files, from which users copy, have the keys in this section.
    if (line === '' || line === '[GENERAL]' || line.startsWith('#')) continue;
    const refusal = (reason: string): Refusal => new Refusal(`${name}, line ${index + 1}: ${reason}`);
    const equals = line.indexOf('=');
    if (equals < 0) throw refusal(`${quote(line)} is not of the form Key=value`);
    const [key, value] = [line.slice(0, equals).trim(), line.slice(equals + 1).trim()];
    if (seen.has(key)) throw refusal(`${key} is set twice`);
    seen.add(key);

    if (key === 'ServicesEnabled') {
      config.services = value.split(';').map((service) => service.trim());
      if (!isCombination(config.services))
        throw refusal(
          `${key} is ${quote(value)}; it takes dcc, or any of sym, asym, dc and decomp joined by ";"`,
        );
    } else if (key === 'AutoresetEnabled') {
      if (value !== 'on' && value !== 'off') throw refusal(`${key} is ${quote(value)}; it takes on or off`);
      config.autoReset = value;
    } else {
      throw refusal(`${quote(key)} is not known; there are ServicesEnabled and AutoresetEnabled`);
    }
  }
  return config;
}

function isCombination(services: readonly string[]): boolean {
  return (
    services.every((service) => SERVICES.includes(service)) &&
    new Set(services).size === services.length &&
    (services.length === 1 || !services.includes('dcc'))
  );
}
