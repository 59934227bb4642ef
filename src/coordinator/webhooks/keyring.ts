import type { Secret } from '../../kube/types.ts';
import { issue, type KeyPair, validity } from './certificate.ts';

/** The webhook's Secret. Every replica serves `current`, and the API server trusts all three. Each may be empty. */
export interface Keyring {
  previous: string;
  current: KeyPair;
  next: KeyPair;
}

const NONE: KeyPair = { cert: '', key: '' };
const RENEW_AT_SHARE = 2 / 3;

export function readKeyring(secret: Secret | undefined): Keyring {
  const read = (name: string): string => Buffer.from(secret?.data?.[name] ?? '', 'base64').toString();
  return {
    previous: read('previous.crt'),
    current: { cert: read('tls.crt'), key: read('tls.key') },
    next: { cert: read('next.crt'), key: read('next.key') },
  };
}

export function secretData({ previous, current, next }: Keyring): Record<string, string> {
  const files = {
    'previous.crt': previous,
    'tls.crt': current.cert,
    'tls.key': current.key,
    'next.crt': next.cert,
    'next.key': next.key,
  };
  return Object.fromEntries(
    Object.entries(files).map(([name, text]) => [name, Buffer.from(text).toString('base64')]),
  );
}

export function caBundle({ previous, current, next }: Keyring): string {
  return Buffer.from(previous + current.cert + next.cert).toString('base64');
}

/**
 * The keyring's next step, if one is due. A successor is trusted before any replica serves it, and its
 * predecessor stays trusted, so no call fails while replicas and API servers catch up.
 */
export async function rotate(
  { previous, current, next }: Keyring,
  { host, now, nextIsTrusted }: { host: string; now: number; nextIsTrusted: boolean },
): Promise<Keyring | undefined> {
  const usable = (pair: KeyPair): ReturnType<typeof validity> => {
    const period = validity(pair, host);
    return period && period.from <= now && now < period.to ? period : undefined;
  };
  const period = usable(current);
  if (!period) return { previous, current: usable(next) ? next : await issue(host, now), next: NONE };
  if (usable(next)) return nextIsTrusted ? { previous: current.cert, current: next, next: NONE } : undefined;
  const due = now >= period.from + (period.to - period.from) * RENEW_AT_SHARE;
  return due ? { previous, current, next: await issue(host, now) } : undefined;
}
