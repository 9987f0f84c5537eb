import { Textarea, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import type { JsonObject } from '#contracts/json';
import { saveScript, type GetScriptResponse } from '../api/generated';
import { FormDialog, type Fields } from '../parts/action-form';
import { useMe } from '../shell/me';

const monospace = {
  classNames: { input: 'mono' },
  spellCheck: false,
  autoCapitalize: 'none',
  resize: 'vertical',
} as const;

export function ScriptEditor({ script }: { script?: GetScriptResponse }): ReactNode {
  const { role } = useMe();
  const [, navigate] = useLocation();
  async function save(fields: Fields): Promise<void> {
    const schema =
      fields.optional('parameters') ??
      (script?.parameters && '{"type":"object","additionalProperties":true}');
    const parameters = schema === undefined ? undefined : (JSON.parse(schema) as JsonObject);
    const { name, version } = await saveScript({
      name: fields.text('name'),
      description: fields.text('description'),
      code: fields.exact('code'),
      parameters,
    });
    navigate(`/scripts/${name}?version=${version}`);
  }
  if (role === 'viewer') return null;
  return (
    <FormDialog
      title={script ? 'Edit' : 'New script'}
      label="Save"
      size="xl"
      button={script ? {} : { variant: 'filled' }}
      act={save}
    >
      <TextInput name="name" label="Name" defaultValue={script?.name} required />
      <TextInput name="description" label="Description" defaultValue={script?.description} />
      <Textarea name="code" label="Source" rows={14} defaultValue={script?.code} required {...monospace} />
      <Textarea
        name="parameters"
        label="Parameters"
        description="A JSON Schema for mcp.args."
        rows={3}
        defaultValue={script?.parameters && JSON.stringify(script.parameters, null, 2)}
        {...monospace}
      />
    </FormDialog>
  );
}
