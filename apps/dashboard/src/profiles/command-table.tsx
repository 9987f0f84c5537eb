import type { ReactNode } from 'react';
import { printable } from '#contracts/printable';
import { Scrolling } from '../parts/data-table';
import { Status, type Tone } from '../parts/status';
import type { Draft } from './draft';

type Tool = Draft['review']['tools'][number];
type Parameter = Tool['parameters'][number];

const TONES: Record<Tool['risk'], Tone> = { 'read-only': 'idle', write: 'busy', dangerous: 'bad' };

/** Has no pages, so that nobody approves a command that was out of sight. */
export function CommandTable({ tools }: { tools: Tool[] }): ReactNode {
  return (
    <Scrolling>
      <table className="table">
        <thead>
          <tr>
            {['Tool', 'SCPI', 'Ranges', 'Profile’s flag', 'Risk in benchgate'].map((title) => (
              <th key={title}>{title}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {tools.map((tool) => (
            <Row key={tool.name} tool={tool} />
          ))}
        </tbody>
      </table>
    </Scrolling>
  );
}

function Row({ tool }: { tool: Tool }): ReactNode {
  const { name, partOf, description, sends, steps, parameters, flagged, risk, dangerousAtTimes } = tool;
  return (
    <tr>
      <td>
        <div className="mono">{name}</div>
        <div className="dimmed wrap">{partOf ? `A step of ${partOf}` : printable(description)}</div>
      </td>
      <td style={{ minWidth: '14rem' }}>
        <Lines lines={[...sends, ...steps.map((step) => `→ ${step}`)]} />
      </td>
      <td>
        {parameters.map((parameter) => (
          <div key={parameter.name}>
            <span className="mono">{printable(parameter.name)}</span>: {printable(rangeText(parameter))}{' '}
            {parameter.unbounded && <Status tone="warn">no full range</Status>}
          </div>
        ))}
      </td>
      <td className="nowrap">{flagged !== undefined && (flagged ? 'dangerous' : 'not flagged')}</td>
      <td>
        <Status tone={TONES[risk]}>{risk}</Status>
        {dangerousAtTimes && <div>Dangerous when {dangerousAtTimes}</div>}
      </td>
    </tr>
  );
}

export function Lines({ lines, none }: { lines: string[]; none?: string }): ReactNode {
  if (lines.length === 0) return none;
  return lines.map((line, index) => (
    <div key={index} className="mono wrap">
      {printable(line)}
    </div>
  ));
}

function rangeText(parameter: Parameter): string {
  const usual = parameter.default === undefined ? '' : ` (default ${parameter.default})`;
  return valuesText(parameter) + usual;
}

function valuesText({ type, choices, min, max, unit = '' }: Parameter): string {
  if (choices)
    return choices.map(({ label, sent }) => (label === sent ? label : `${label} → ${sent}`)).join(', ');
  if (type === 'bool') return 'on or off';
  if (type === 'string') return 'any text';
  return `${min ?? '−∞'} to ${max ?? '∞'} ${unit}`.trim();
}
