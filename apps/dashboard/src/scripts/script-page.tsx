import { Box, NativeSelect, Text } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useEffect, type ReactNode } from 'react';
import { useLocation } from 'wouter';
import { getScript, removeScript } from '../api/generated';
import { ActionButton } from '../parts/action-button';
import { Loaded, Page, Section } from '../parts/page';
import { Notice } from '../parts/status';
import { Source } from '../parts/text';
import { timeText } from '../parts/time';
import { useQueryParameter } from '../parts/use-query-parameter';
import { useMe } from '../shell/me';
import { RunScript } from './run-script';
import { ScriptEditor } from './script-editor';

export function ScriptPage({ name }: { name: string }): ReactNode {
  const me = useMe();
  const [, navigate] = useLocation();
  const [version, setVersion] = useQueryParameter('version');
  const query = useQuery({
    queryKey: ['scripts', name, version],
    queryFn: () => getScript({ script: version ? `${name}@${version}` : name }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  // Someone else's new version must not take the place of the one that is about to be run.
  const loaded = query.data?.version;
  useEffect(() => {
    if (!version && loaded !== undefined) setVersion(String(loaded));
  });
  const isOwn = me.admin || query.data?.versions.at(-1)?.user === me.user;
  return (
    <Page
      title={name}
      actions={
        query.data && (
          <>
            <ScriptEditor script={query.data} />
            {isOwn && (
              <ActionButton
                warning="All its versions go. The history keeps the source of each run."
                act={() => removeScript({ script: name }).then(() => navigate('/scripts'))}
              >
                Remove
              </ActionButton>
            )}
          </>
        )
      }
    >
      <Loaded query={query}>
        {(script) => (
          <>
            {script.description && (
              <Text c="dimmed" className="wrap">
                {script.description}
              </Text>
            )}
            {script.version !== script.versions[0]?.version && (
              <Notice tone="warn">This is not the latest version.</Notice>
            )}
            <RunScript script={script} />
            <Section
              title="Source"
              actions={
                <NativeSelect
                  aria-label="Version"
                  value={String(script.version)}
                  onChange={(event) => setVersion(event.target.value)}
                  data={script.versions.map((each) => ({
                    value: String(each.version),
                    label: `Version ${each.version}, ${each.user}, ${timeText(each.createdAt)}`,
                  }))}
                />
              }
            >
              <Box p="sm" pt={0}>
                <Source code={script.code} />
              </Box>
            </Section>
          </>
        )}
      </Loaded>
    </Page>
  );
}
