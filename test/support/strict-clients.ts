const NEVER = ['$ref', '$defs', 'definitions', '$schema', 'oneOf', 'allOf', 'not', 'if', 'x-mcp-header'];

/** What in a listed tool would make one of the common clients drop it, or refuse the whole list. */
export function strictClientProblems({
  name,
  description,
  inputSchema,
  outputSchema,
  annotations,
}: any): string[] {
  const problems = [
    !/^[a-z][a-z0-9_]{0,49}$/.test(name) && 'name',
    !(description?.length > 0 && description.length < 1024) && 'description',
    (typeof annotations.readOnlyHint !== 'boolean' || typeof annotations.destructiveHint !== 'boolean') &&
      'hints',
    ...[inputSchema, outputSchema ?? []]
      .flat()
      .flatMap((top) => [(top.type !== 'object' || top.anyOf) && 'top', ...within(top)]),
  ];
  return problems.filter(Boolean).map((problem) => `${name}: ${problem}`);
}

function within(schema: any): (string | false)[] {
  const inner = [Object.values(schema.properties ?? {}), schema.items ?? [], schema.anyOf ?? []].flat();
  return [
    ...NEVER.filter((keyword) => keyword in schema),
    Array.isArray(schema.type) && 'several types',
    schema.type === 'object' && !schema.properties && 'no properties',
    schema.type === 'array' && !schema.items && 'no items',
    ...inner.flatMap(within),
  ];
}
