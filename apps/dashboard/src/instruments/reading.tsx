import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { isJsonObject } from '#contracts/json';
import { printable } from '#contracts/printable';
import type { LastCall, Tool } from '../api/types';
import { TimeAgo } from '../parts/time';
import { quantityText } from '../tools/quantity';
import { ResultView } from '../tools/result-view';
import { resultOf, useLastCall } from '../tools/use-tool-form';
import { argumentsText } from './arguments-text';

/** A tool's last reading, whoever took it. It is struck out once `setting` has followed it. */
export function Reading({
  place,
  tool,
  setting,
}: {
  place: string;
  tool: Tool;
  setting?: LastCall;
}): ReactNode {
  const last = useLastCall(place, tool);
  const isOutdated = last && setting && setting.id > last.id;
  return (
    <div className="reading">
      {/* A stream would have a screen reader speak without a pause. */}
      <output aria-live="off" className={isOutdated ? 'outdated' : undefined}>
        {last ? <Value call={last} /> : <span className="readout dimmed">–</span>}
      </output>
      <Text size="xs" c="dimmed" className="wrap">
        {last ? (
          <>
            {[argumentsText(tool, last.arguments), isOutdated && 'set since'].map(
              (text) => text && `${text} · `,
            )}
            <TimeAgo since={last.at} />
          </>
        ) : (
          'not read yet'
        )}
      </Text>
    </div>
  );
}

function Value({ call }: { call: LastCall }): ReactNode {
  if (call.outcome !== 'ok')
    return (
      <span className="readout no-value" title={call.detail ?? call.outcome}>
        Failed
      </span>
    );
  const result = resultOf(call);
  const { value, unit, status = 'no value' } = isJsonObject(result) ? result : {};
  if (value === null) return <span className="readout no-value">{String(status).replaceAll('_', ' ')}</span>;
  if (typeof value === 'number')
    return (
      <span className="readout" title={String(value)}>
        {quantityText(value, typeof unit === 'string' ? unit : undefined)}
      </span>
    );
  if (typeof value === 'boolean') return <span className="readout">{value ? 'Yes' : 'No'}</span>;
  if (typeof value === 'string') return <span className="readout wrap">{printable(value)}</span>;
  return <ResultView value={result} />;
}
