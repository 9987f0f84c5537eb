import { Anchor, Paper } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { listScripts } from '../api/generated';
import { DataTable } from '../parts/data-table';
import { Empty, Loaded, Page } from '../parts/page';
import { timeText } from '../parts/time';
import { ScriptEditor } from './script-editor';

export function ScriptsPage(): ReactNode {
  const query = useQuery({ queryKey: ['scripts'], queryFn: () => listScripts() });
  return (
    <Page title="Scripts" actions={<ScriptEditor />}>
      <Paper>
        <Loaded query={query}>
          {({ scripts }) => (
            <DataTable
              rows={scripts}
              keyOf={({ name }) => name}
              wide={['By', 'Saved']}
              columns={{
                Script: ({ name }) => (
                  <Anchor component={Link} href={`/scripts/${name}`} inherit fw={500} className="nowrap">
                    {name}
                  </Anchor>
                ),
                Description: ({ description }) => <span className="wrap">{description}</span>,
                Version: ({ version }) => version,
                By: ({ user }) => user,
                Saved: ({ createdAt }) => timeText(createdAt),
              }}
              empty={
                <Empty title="No saved scripts">
                  Ask your AI to save a sweep that worked, or run “benchgate script save FILE”. Anyone can
                  then run it on any bench.
                </Empty>
              }
            />
          )}
        </Loaded>
      </Paper>
    </Page>
  );
}
