import type { z } from 'zod';
import { BenchgateError } from '#contracts/errors';
import type { JsonObject } from '#contracts/json';

export function validInput<Input extends z.ZodObject>(
  input: Input,
  args: JsonObject,
  refusal = (message: string) => new BenchgateError('invalid_arguments', message),
): z.output<Input> {
  const result = input.safeParse(args, {
    error: (issue) => (issue.input === undefined ? 'is missing' : undefined),
  });
  if (result.success) return result.data;
  const problems = result.error.issues
    .slice(0, 5)
    .map(({ path, message }) => (path.length > 0 ? `"${path.join('.')}": ${message}` : message));
  throw refusal(`${problems.join('; ')}.`);
}
