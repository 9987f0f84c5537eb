import {
  INVALID_PARAMS,
  ProtocolError,
  type GetPromptResult,
  type Prompt,
} from '@modelcontextprotocol/server';
import { DRAFT_SEQUENCE } from './prompt-texts/draft-sequence.js';
import { FIRST_SESSION } from './prompt-texts/first-session.js';
import { WRITE_PROFILE } from './prompt-texts/write-profile.js';

interface Entry extends Omit<Prompt, 'arguments'> {
  text: string;
  /** Each is optional. One that is given follows the text, under its label. */
  arguments: { name: string; description: string; label: string }[];
}

const PROMPTS: Entry[] = [
  {
    name: 'first_session',
    title: 'Look around the lab',
    description: 'A first session that only reads: what is there, and what it measures now.',
    text: FIRST_SESSION,
    arguments: [{ name: 'bench', description: 'The bench to look at.', label: 'The bench' }],
  },
  {
    name: 'write_profile',
    title: 'Write an instrument profile',
    description: 'Turn a programming manual into a profile, and submit it for approval.',
    text: WRITE_PROFILE,
    arguments: [
      {
        name: 'instrument',
        description: 'Its id in the lab, or its maker and model.',
        label: 'The instrument',
      },
      { name: 'manual', description: 'Where its programming manual is, or the text.', label: 'The manual' },
    ],
  },
  {
    name: 'draft_sequence',
    title: 'Draft a test sequence',
    description: 'Turn an objective into a test sequence for a person to approve.',
    text: DRAFT_SEQUENCE,
    arguments: [
      {
        name: 'objective',
        description: 'What to set, what to check, and within which limits.',
        label: 'The objective',
      },
      { name: 'bench', description: 'Where the board is.', label: 'The bench' },
    ],
  },
];

export const LISTED_PROMPTS: Prompt[] = PROMPTS.map(({ name, title, description, arguments: args }) => ({
  name,
  title,
  description,
  arguments: args.map(({ name, description }) => ({ name, description, required: false })),
}));

export function getPrompt(name: string, given: Record<string, string> = {}): GetPromptResult {
  const prompt = PROMPTS.find((each) => each.name === name);
  if (!prompt) throw new ProtocolError(INVALID_PARAMS, `There is no prompt ${JSON.stringify(name)}.`);
  const details = prompt.arguments.flatMap(({ name, label }) =>
    given[name] ? `${label}: ${given[name]}` : [],
  );
  const text = [prompt.text, ...details].join('\n\n');
  return { description: prompt.description, messages: [{ role: 'user', content: { type: 'text', text } }] };
}
