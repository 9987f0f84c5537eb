import type { ReactNode } from 'react';

/** Has line numbers, since problems name their line. So lines do not wrap, and both scroll as one. */
export function YamlField({
  value,
  onChange,
}: {
  value: string;
  onChange: (yaml: string) => void;
}): ReactNode {
  const numbers = value.split('\n').map((_, index) => index + 1);
  return (
    <div className="yaml-field code mono">
      <div className="dimmed" aria-hidden>
        {numbers.join('\n')}
      </div>
      <textarea
        aria-label="YAML"
        wrap="off"
        rows={numbers.length + 1}
        spellCheck={false}
        autoCapitalize="none"
        required
        value={value}
        onChange={(event) => onChange(event.target.value)}
      />
    </div>
  );
}
