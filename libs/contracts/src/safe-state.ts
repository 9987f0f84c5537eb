import { z } from 'zod';

const MAX_STEPS = 100;

/** One of a device's own tools, with the arguments that make it safe. */
export const toolStepSchema = z.strictObject({
  tool: z.string().min(1),
  args: z.record(z.string(), z.unknown()).default({}),
});

export type ToolStep = z.output<typeof toolStepSchema>;

export const toolStepsSchema = z.array(toolStepSchema).max(MAX_STEPS);

/** A step of a bench's safe state. */
export type SafeStep = (ToolStep & { device: string }) | { waitMs: number };

export const safeStepsSchema = z
  .array(
    toolStepSchema
      .extend({ device: z.string().toLowerCase(), waitMs: z.int().min(0).max(60_000) })
      .partial({ tool: true, device: true, waitMs: true })
      .transform(({ device, tool, args, waitMs }, context): SafeStep => {
        if (device && tool && waitMs === undefined) return { device, tool, args };
        if (!device && !tool && waitMs !== undefined) return { waitMs };
        context.addIssue('a step has "device" and "tool", or else "waitMs"');
        return { waitMs: 0 };
      }),
  )
  .max(MAX_STEPS);

/** The steps of a bench's safe state that call one device. */
export function stepsOn(device: string, steps: readonly SafeStep[]): ToolStep[] {
  return steps.filter((step) => 'device' in step).filter((step) => step.device === device);
}
