import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { fastifyStatic } from '@fastify/static';
import type { FastifyInstance } from 'fastify';
import { packagePath } from '#contracts/package-path';
import type { GatewayConfig } from '../config.js';

const FOLDER = packagePath('dist/dashboard');
const PUBLIC = { config: { permission: 'public' } } as const;
/** Programs must get a real 404 here, whatever they accept. */
const NOT_PAGES = /^\/(api|mcp|\.well-known)\b/;

/** The dashboard's files. Its one page stands for every address that a browser asks for. */
export async function serveDashboard(server: FastifyInstance, { settings }: GatewayConfig): Promise<void> {
  await server.register(fastifyStatic, {
    root: `${FOLDER}/assets`,
    serve: false,
    immutable: true,
    maxAge: '365d',
  });
  server.get<{ Params: { file: string } }>('/assets/:file', PUBLIC, ({ params }, reply) =>
    reply.header('x-content-type-options', 'nosniff').sendFile(params.file),
  );
  server.get('/*', PUBLIC, async ({ url, headers }, reply) => {
    if (url !== '/' && (NOT_PAGES.test(url) || !headers.accept?.includes('text/html')))
      return reply.callNotFound();
    const nonce = randomBytes(16).toString('base64url');
    const page = await readFile(`${FOLDER}/index.html`, 'utf8');
    return reply
      .headers(pageHeaders(nonce))
      .send(
        page
          .replace('CSP_NONCE', nonce)
          .replace('HAS_SSO', String(settings.BENCHGATE_OIDC_ISSUER !== undefined)),
      );
  });
}

function pageHeaders(nonce: string): Record<string, string> {
  const policy = [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self' data:",
    "connect-src 'self'",
    "frame-src 'self'",
    "frame-ancestors 'none'",
    "form-action 'self'",
    "base-uri 'none'",
  ];
  return {
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': policy.join('; '),
    'cache-control': 'no-store',
    'cross-origin-opener-policy': 'same-origin',
    'referrer-policy': 'same-origin',
    'x-content-type-options': 'nosniff',
  };
}
