import { z } from 'zod';
import { ERROR_CODES } from '#contracts/errors';
import type { JsonObject } from '#contracts/json';
import { VERSION } from '#contracts/version';
import { streamedSchema, type Declaration } from '../features/operation.js';
import { API_ROOT, SESSION_COOKIE } from '../http/session-cookie.js';

const anyObject = z.looseObject({});

/** The two routes of `ToolsController`, whose arguments are each tool's own. */
const TOOL_ROUTES: Declaration[] = [
  {
    name: 'list_tools',
    description: 'List the tools that you may call, as MCP does.',
    permission: 'user',
    route: 'GET /tools',
    input: z.strictObject({}),
    output: z.object({
      tools: z.array(z.looseObject({ name: z.string(), description: z.string(), inputSchema: anyObject })),
    }),
  },
  {
    name: 'call_tool',
    description:
      'Call a tool, with its arguments as the body. A call that became a job has `jobId` instead of `result`.',
    permission: 'user',
    route: 'POST /tools/:tool',
    input: z.looseObject({ tool: z.string() }),
    output: z
      .object({
        callId: z.string(),
        bench: z.string(),
        device: z.string(),
        result: z.unknown(),
        content: z.array(z.looseObject({ type: z.string() })).describe("A relayed tool's MCP blocks."),
        messages: z
          .array(z.object({ level: z.string(), text: z.string() }))
          .describe('What its server logged.'),
        jobId: z.string(),
        logs: z.string().describe('Of a script.'),
        records: z.looseObject({ artifact_id: z.string() }),
        notice: z.string().describe('About the hold on the bench.'),
      })
      .partial()
      .required({ callId: true }),
  },
];

const errorSchema = z.object({
  error: z.object({ code: z.enum(ERROR_CODES), message: z.string(), callId: z.string().optional() }),
});

export function splitRoute({ route }: Declaration): { method: string; path: string } {
  const [method = '', path = ''] = route.split(' ');
  return { method, path };
}

export function openApiDocument(declarations: Declaration[]): object {
  const paths: Record<string, JsonObject> = {};
  for (const declared of [...TOOL_ROUTES, ...declarations]) {
    const { method, path } = splitRoute(declared);
    (paths[API_ROOT + path.replace(/:(\w+)/g, '{$1}')] ??= {})[method.toLowerCase()] = describe(declared);
  }
  const securitySchemes = {
    token: { type: 'http', scheme: 'bearer' },
    session: { type: 'apiKey', in: 'cookie', name: SESSION_COOKIE },
  };
  const responses = {
    Error: { description: 'A refusal or a failure.', content: asJson(jsonSchema(errorSchema, 'output')) },
  };
  return {
    openapi: '3.1.0',
    info: { title: 'benchgate', version: VERSION },
    paths,
    components: { securitySchemes, responses },
  };
}

function describe(declared: Declaration): object {
  const { name, description, permission, input, output, takesBytes, events } = declared;
  const { method, path } = splitRoute(declared);
  const { properties = {}, required = [], ...rest } = jsonSchema(input, 'input');
  const inPath = (key: string): boolean => path.split('/').includes(`:${key}`);
  const fields = Object.entries(properties).filter(([key]) => !declared.cookie || key !== 'cookie');
  const parameters = fields
    .filter(([key]) => inPath(key) || method === 'GET' || takesBytes)
    .map(([key, schema]) => ({
      name: key,
      in: inPath(key) ? 'path' : 'query',
      required: required.includes(key),
      schema,
    }));
  const body = {
    ...rest,
    properties: Object.fromEntries(fields.filter(([key]) => !inPath(key))),
    required: required.filter((key) => !inPath(key)),
  };
  const streamed = events ? { 'text/event-stream': { schema: jsonSchema(events, 'output') } } : { '*/*': {} };
  const content = output === streamedSchema ? streamed : asJson(jsonSchema(output, 'output'));
  return {
    operationId: name,
    description,
    'x-permission': permission,
    security:
      permission === 'public'
        ? []
        : [{ session: [] }, ...(['user', 'writer', 'admin'].includes(permission) ? [{ token: [] }] : [])],
    parameters,
    requestBody:
      method === 'GET'
        ? undefined
        : {
            required: takesBytes ?? body.required.length > 0,
            content: takesBytes ? { 'application/octet-stream': {} } : asJson(body),
          },
    responses: { 200: { description: 'Done.', content }, default: { $ref: '#/components/responses/Error' } },
  };
}

function jsonSchema(schema: z.ZodType, io: 'input' | 'output'): z.core.JSONSchema.BaseSchema {
  const converted = z.toJSONSchema(schema, {
    io,
    unrepresentable: 'any',
    override: ({ zodSchema, jsonSchema: json }) => {
      if (zodSchema instanceof z.ZodDate) Object.assign(json, { type: 'string', format: 'date-time' });
    },
  });
  return { ...converted, $schema: undefined };
}

function asJson(schema: object): object {
  return { 'application/json': { schema } };
}
