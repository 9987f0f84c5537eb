import 'reflect-metadata';
import { createPrivateKey, KeyObject, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';
import { fingerprintOf } from '#contracts/fingerprint';
import type { Vault } from '../storage/vault.js';

const KEY = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const DAY_MS = 86_400_000;

/** For certificates that edges check: a bench PC's clock may say anything. */
export const ALWAYS = { notBefore: new Date(0), notAfter: new Date(Date.UTC(9999, 0)) };

/** For certificates that browsers check. Apple's systems refuse more than 825 days. */
export function fromYesterday(): typeof ALWAYS {
  return { notBefore: new Date(Date.now() - DAY_MS), notAfter: new Date(Date.now() + 820 * DAY_MS) };
}

export interface KeyAndCertificate {
  key: string;
  cert: string;
}

/** The gateway's own CA. It signs nothing but this gateway's server certificates. */
export class CertificateAuthority {
  private constructor(private readonly root: KeyAndCertificate) {}

  static async open(vault: Vault): Promise<CertificateAuthority> {
    const stored = await vault.keep('certificate-authority', async () => JSON.stringify(await createRoot()));
    return new CertificateAuthority(JSON.parse(stored) as KeyAndCertificate);
  }

  get certificate(): string {
    return this.root.cert;
  }

  get fingerprint(): string {
    return fingerprintOf(this.root.cert);
  }

  async issue(hostnames: string[], validity: typeof ALWAYS): Promise<KeyAndCertificate> {
    const root = new x509.X509Certificate(this.root.cert);
    const keys = await newKeys();
    const names = hostnames.map((name) => name.replace(/^\[|\]$/g, ''));
    const certificate = await x509.X509CertificateGenerator.create({
      ...validity,
      subject: 'CN=benchgate gateway',
      issuer: root.subject,
      publicKey: keys.publicKey,
      signingKey: createPrivateKey(this.root.key).toCryptoKey(KEY, false, ['sign']),
      signingAlgorithm: KEY,
      extensions: [
        new x509.SubjectAlternativeNameExtension(
          names.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value })),
        ),
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
        await x509.AuthorityKeyIdentifierExtension.create(root.publicKey),
      ],
    });
    return inPem(keys, certificate);
  }
}

async function createRoot(): Promise<KeyAndCertificate> {
  const keys = await newKeys();
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    ...ALWAYS,
    name: `CN=benchgate ${webcrypto.randomUUID().slice(0, 8)}`,
    keys,
    signingAlgorithm: KEY,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  return inPem(keys, certificate);
}

function newKeys(): Promise<webcrypto.CryptoKeyPair> {
  return webcrypto.subtle.generateKey(KEY, true, ['sign', 'verify']);
}

function inPem(keys: webcrypto.CryptoKeyPair, certificate: x509.X509Certificate): KeyAndCertificate {
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }).toString();
  return { key, cert: certificate.toString('pem') };
}
