import { z } from 'zod';
import { LIMITS } from '#contracts/limits';
import { isLoopback } from '#contracts/loopback';

const STDIO_KEYS = ['args', 'env', 'cwd'] as const;
const HTTP_KEYS = ['headers', 'caFile', 'fingerprint'] as const;

export interface StdioServer {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
}

export interface HttpServer {
  url: string;
  headers: Record<string, string>;
  caFile?: string;
  /** SHA-256 of its certificate, in lower-case hex. */
  fingerprint?: string;
}

export interface RelayConfig {
  server: StdioServer | HttpServer;
  kind?: string;
  /** Picks the one FrontPanel Platform app that has this tool. */
  appWith?: string;
  trustHints: boolean;
  timeoutMs: number;
}

const url = z
  .url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL', abort: true })
  .refine((text) => !/^[^/]*\/\/[^/]*@/.test(text), 'put credentials in "headers", not in the URL');

const headers = z.record(
  z.string().regex(/^[\w-]+$/),
  z.string().regex(/^[ -~]*$/, 'use one line of ASCII characters'),
);

const fingerprint = z
  .string()
  .transform((text) => text.replace(/[:\s]/g, '').toLowerCase())
  .refine((hex) => /^[0-9a-f]{64}$/.test(hex), "must be the certificate's SHA-256, in 64 hex digits");

/** The `mcp:` key of a device in bench.yaml. `path` resolves a path as the rest of that file does. */
export function relaySchema(path: z.ZodType<string, string>): z.ZodType<RelayConfig> {
  return z
    .strictObject({
      command: z.string().trim().min(1).optional(),
      args: z.array(z.string()).nullish(),
      env: z.record(z.string(), z.string()).nullish(),
      cwd: path.optional(),
      url: url.optional(),
      headers: headers.nullish(),
      caFile: path.optional(),
      fingerprint: fingerprint.optional(),
      kind: z
        .string()
        .toLowerCase()
        .regex(/^[a-z][a-z0-9_]{0,63}$/, 'use up to 64 letters, digits or "_", starting with a letter')
        .optional(),
      appWith: z.string().trim().min(1).optional(),
      trustHints: z.boolean().default(false),
      timeoutMs: z.int().positive().max(LIMITS.maxToolTimeoutMs).default(LIMITS.defaultToolTimeoutMs),
    })
    .transform(({ kind, appWith, trustHints, timeoutMs, ...given }, context) => {
      const refuse = (message: string, ...where: string[]): never => {
        context.addIssue({ code: 'custom', path: where, message });
        return z.NEVER;
      };
      const options = { kind, appWith, trustHints, timeoutMs };
      const { command, url, caFile, fingerprint } = given;
      if (command !== undefined && url === undefined) {
        const stray = HTTP_KEYS.find((key) => given[key]);
        if (stray) return refuse('this goes with "url", not with "command"', stray);
        const cwd = given.cwd ?? path.parse('.');
        return { ...options, server: { command, args: given.args ?? [], env: given.env ?? {}, cwd } };
      }
      if (url === undefined || command !== undefined) return refuse('give either "url" or "command"');
      const stray = STDIO_KEYS.find((key) => given[key]);
      if (stray) return refuse('this goes with "command", not with "url"', stray);
      const { protocol, hostname } = new URL(url);
      if (caFile && fingerprint) return refuse('give "caFile" or "fingerprint", not both', 'fingerprint');
      if (protocol === 'http:' && (caFile ?? fingerprint))
        return refuse('a certificate can be checked only with https://', 'url');
      if (protocol === 'http:' && given.headers && !isLoopback(hostname))
        return refuse('these would cross the network in the clear; use https://', 'headers');
      return { ...options, server: { url, headers: given.headers ?? {}, caFile, fingerprint } };
    });
}
