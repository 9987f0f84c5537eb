import type { ReactNode } from 'react';
import { isJsonObject } from '#contracts/json';
import { RUN_JAVASCRIPT } from '#contracts/script-run';
import { Code, Source } from '../parts/text';

/** Never shortened: they may be what a person is agreeing to. */
export function Arguments({ tool, value }: { tool: string; value: unknown }): ReactNode {
  const { code, ...rest } = isJsonObject(value) ? value : {};
  const isScript = tool === RUN_JAVASCRIPT && typeof code === 'string';
  return (
    <>
      <Code isWhole>{JSON.stringify(isScript ? rest : value, null, 2)}</Code>
      {isScript && <Source code={code} />}
    </>
  );
}
