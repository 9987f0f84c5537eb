import { z } from 'zod';

export const GRANT = { algorithm: 'EdDSA', type: 'benchgate-grant+jwt', lifetimeSeconds: 300 } as const;

export const grantClaimsSchema = z.object({
  sub: z.string(),
  edge_id: z.string(),
  /** Entries made by `toolScope` and `dangerScope`, and for a job the tool that starts it. */
  tools_allow: z.array(z.string()),
  /** The risk that the gateway authorised. It binds even if the tool has become riskier since. */
  write_allow: z.boolean(),
  danger_allow: z.boolean(),
  generation: z.number(),
  /** Absent for a read on a free bench. */
  hold_id: z.string().optional(),
  /** Set when the grant covers one call alone. */
  call_id: z.string().optional(),
});

export type GrantClaims = z.infer<typeof grantClaimsSchema>;

export function grantAudience(edgeId: string): string {
  return `edge:${edgeId}`;
}

/** Lets a tool that is dangerous at times be so. */
export function dangerScope(device: string, tool: string): string {
  return `${toolScope(device, tool)} dangerous`;
}

export function toolScope(device: string, tool: string): string {
  return `${device}/${tool}`;
}
