import type { ToolDescriptor } from './tools.js';

/** The edge's own tool on every device that `takesBitstream`. No app declares it, and it is not listed. */
export const USE_BITSTREAM: ToolDescriptor = {
  name: 'use_bitstream',
  description: "Run the device's app on an uploaded build of its gateware, until the hold ends.",
  inputSchema: {
    type: 'object',
    properties: { sha256: { type: 'string', 'x-artifact': true } },
    required: ['sha256'],
    additionalProperties: false,
  },
  risk: 'dangerous',
  timeoutMs: 120_000,
};
