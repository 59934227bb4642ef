import { createPrivateKey, KeyObject, webcrypto, X509Certificate } from 'node:crypto';
import 'reflect-metadata';
import * as x509 from '@peculiar/x509';
import { WEBHOOK_SERVICE } from '../../api/berth/names.ts';

/** Both in PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}

const DAY_MS = 24 * 3600_000;
const LIFETIME_MS = 365 * DAY_MS;
const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };

export function serviceHost(namespace: string): string {
  return `${WEBHOOK_SERVICE.name}.${namespace}.svc`;
}

/** The certificate is its own trust anchor, so there is no authority's key to guard. */
export async function issue(host: string, now: number): Promise<KeyPair> {
  const keys = await webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
  const certificate = await x509.X509CertificateGenerator.createSelfSigned(
    {
      // Distinct names keep a verifier from taking one certificate of a bundle for the issuer of another.
      name: `CN=berth-webhook-${now}`,
      // The API server's clock may be behind.
      notBefore: new Date(now - DAY_MS),
      notAfter: new Date(now + LIFETIME_MS),
      signingAlgorithm: ALGORITHM,
      keys,
      extensions: [
        new x509.SubjectAlternativeNameExtension([{ type: 'dns', value: host }]),
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      ],
    },
    webcrypto,
  );
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }).toString();
  return { cert: `${certificate.toString('pem')}\n`, key };
}

/** When a pair is valid, in milliseconds since the epoch. Undefined if it is damaged or is for another host. */
export function validity({ cert, key }: KeyPair, host: string): { from: number; to: number } | undefined {
  try {
    const certificate = new X509Certificate(cert);
    if (!certificate.checkHost(host) || !certificate.checkPrivateKey(createPrivateKey(key))) return undefined;
    return { from: Date.parse(certificate.validFrom), to: Date.parse(certificate.validTo) };
  } catch {
    return undefined;
  }
}
