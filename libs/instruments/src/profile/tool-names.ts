import { CHECK_IDENTITY, getterOf, SEND_SCPI, toolOfSequence } from '#contracts/instruments';
import { Flaw } from '#rules/flaw';
import type { Command, ProfileSequence } from './profile.js';

/** The tool names that a profile's entries have taken. Of two that want the same, the first keeps it. */
export class ToolNames {
  private readonly owners = new Map([
    [SEND_SCPI, 'the tool for raw SCPI'],
    [CHECK_IDENTITY, 'the check of its identity'],
  ]);

  claimForCommand({ name, isProperty, read }: Command, key: string): void {
    this.claim(name, isProperty && read ? [name, getterOf(name)] : [name], `command ${key}`);
  }

  claimForSequence({ name }: ProfileSequence, key: string): void {
    this.claim(name, [toolOfSequence(name)], `sequence ${key}`);
  }

  private claim(name: string, tools: string[], owner: string): void {
    if (name === '') throw new Flaw([], 'its name needs Latin letters or digits');
    for (const tool of tools) {
      const first = this.owners.get(tool);
      if (first) throw new Flaw([], `the tool name ${tool} is taken by ${first}`);
    }
    for (const tool of tools) this.owners.set(tool, owner);
  }
}
