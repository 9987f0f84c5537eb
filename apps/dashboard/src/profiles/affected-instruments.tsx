import type { ReactNode } from 'react';
import { printable } from '#contracts/printable';
import { DataTable } from '../parts/data-table';
import { Empty } from '../parts/page';
import { Notice, type Tone } from '../parts/status';
import type { Draft } from './draft';

type Affected = Draft['instruments'][number];

const UNLESS_NAMED = 'unless its bench.yaml names that profile';

const EFFECTS: Record<Affected['effect'], (kind: string) => [Tone, string]> = {
  uses: () => ['good', 'Uses this text now'],
  gains: () => ['busy', 'Has no profile, and takes this one at once'],
  changes_version: () => ['busy', 'Changes to this text between holds'],
  taken_over: (kind) => ['warn', `Is taken over from ${kind} between holds, ${UNLESS_NAMED}`],
  no_longer_matches: (kind) => ['warn', `No longer matches, so it loses ${kind}, ${UNLESS_NAMED}`],
  keeps_own: (kind) => ['idle', `Keeps its bench’s own ${kind}`],
};

export function AffectedInstruments({ draft }: { draft: Draft }): ReactNode {
  return (
    <DataTable
      rows={draft.instruments}
      keyOf={({ id }) => id}
      wide={['Answers as']}
      columns={{
        Instrument: ({ id }) => id,
        'Answers as': ({ identity }) => <span className="mono wrap">{printable(identity)}</span>,
        [draft.state === 'approved' ? 'Effect' : 'If approved']: ({ effect, kind }: Affected) => {
          const [tone, text] = EFFECTS[effect](kind);
          return <Notice tone={tone}>{text}</Notice>;
        },
      }}
      empty={<Empty title="It matches no instrument that you can see" />}
    />
  );
}
