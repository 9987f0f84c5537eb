import { Anchor, Button, Group, NativeSelect, Progress, Stack, TextInput } from '@mantine/core';
import { useMutation, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import { parseDuration } from '#contracts/duration';
import { RUN_JAVASCRIPT } from '#contracts/script-run';
import { cancelJob, getJob, type GetScriptResponse } from '../api/generated';
import { StopButton } from '../bench/stop-button';
import { useLab } from '../live/lab';
import { ActionButton } from '../parts/action-button';
import { Loaded, Section } from '../parts/page';
import { Notice, Status } from '../parts/status';
import { Code, Facts } from '../parts/text';
import { useQueryParameter } from '../parts/use-query-parameter';
import { startCall } from '../tools/call-tool';
import { FieldInput } from '../tools/field-input';
import { argumentsOf, fieldsOf } from '../tools/fields';
import { Artifact, ResultView } from '../tools/result-view';

const POLL_MS = 300;
const ANY_ARGUMENTS = { properties: { args: {} } };

export function RunScript({
  script: { name, version, parameters },
}: {
  script: GetScriptResponse;
}): ReactNode {
  const benches = useLab((lab) => lab.benches) ?? [];
  const [jobId, setJobId] = useQueryParameter('job');
  const [bench, setBench] = useState('');
  const [limit, setLimit] = useState('5m');
  const [texts, setTexts] = useState(new Map<string, string>());
  const fields = fieldsOf(parameters ?? ANY_ARGUMENTS);
  const start = useMutation({
    mutationFn: () => {
      const given = argumentsOf(fields, (field) => texts.get(field.name) ?? '');
      const timeoutMs = parseDuration(limit);
      if (timeoutMs === undefined) throw new Error('Give a time limit such as 90s, 30m or 2h.');
      // The version in view, even if a newer one has just been saved.
      const script = `${name}@${version}`;
      return startCall(RUN_JAVASCRIPT, {
        script,
        bench,
        args: parameters ? given : given.args,
        timeout_ms: Math.ceil(timeoutMs),
        background: true,
      });
    },
    onSuccess: (answer) => setJobId(answer.jobId ?? ''),
  });
  return (
    <Section title={`Run version ${version}`}>
      <Stack p="sm" pt={0} gap="sm">
        <form
          onSubmit={(event) => {
            event.preventDefault();
            if (!start.isPending) start.mutate();
          }}
        >
          <Group gap="xs" align="end">
            <NativeSelect
              label="Bench"
              miw={140}
              data={['', ...benches.map((each) => each.name)]}
              value={bench}
              onChange={(event) => setBench(event.target.value)}
              required
            />
            {fields.map((field) => (
              <FieldInput
                key={field.name}
                field={field}
                text={texts.get(field.name) ?? ''}
                onChange={(text) => setTexts(new Map(texts).set(field.name, text))}
              />
            ))}
            <TextInput
              label="Time limit"
              w={90}
              value={limit}
              onChange={(event) => setLimit(event.target.value)}
            />
            <Button type="submit" variant="filled" loading={start.isPending}>
              Run
            </Button>
          </Group>
        </form>
        {start.error && <Notice tone="bad">{start.error.message}</Notice>}
        {jobId && <Job id={jobId} />}
      </Stack>
    </Section>
  );
}

function Job({ id }: { id: string }): ReactNode {
  const query = useQuery({
    queryKey: ['job', id],
    queryFn: () => getJob({ job_id: id }),
    refetchInterval: ({ state }) => (state.data?.state === 'running' ? POLL_MS : false),
    gcTime: 0,
  });
  const tones = { running: 'busy', done: 'good', failed: 'bad', cancelled: 'warn' } as const;
  return (
    <Loaded query={query}>
      {({ state, bench, progress, result, error, logs, records }) => (
        <Stack gap="xs" fz="xs">
          <Group gap="sm">
            <span role="status">
              <Status tone={tones[state]}>
                {state} on {bench}
              </Status>
            </span>
            {progress?.total && (
              <Progress w={160} aria-label="Progress" value={(100 * progress.progress) / progress.total} />
            )}
            {progress?.message}
            <Anchor inherit component={Link} href={`/activity?id=${id}`} mr="auto">
              In the history
            </Anchor>
            {state === 'running' && (
              <>
                <ActionButton act={() => cancelJob({ job_id: id })}>Cancel</ActionButton>
                <StopButton bench={bench} />
              </>
            )}
          </Group>
          {error && <Code>{`${error.code}: ${error.message}`}</Code>}
          <Facts
            facts={{
              Result: state === 'done' ? <ResultView value={result} /> : undefined,
              Records: records && <Artifact id={records.artifact_id} bytes={records.bytes} />,
              Logs: logs && <Code>{logs}</Code>,
            }}
          />
        </Stack>
      )}
    </Loaded>
  );
}
