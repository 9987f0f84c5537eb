import { Group, Paper, SimpleGrid, Stack, Text, Title } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { printable } from '#contracts/printable';
import { limitsText, marginText } from '#sequences/report/content/step-text';
import { compareRuns, type CompareRunsResponse } from '../api/generated';
import { usePages } from '../parts/data-table';
import { Loaded, Section } from '../parts/page';
import { PageLink } from '../parts/page-link';
import { Notice } from '../parts/status';
import { Plot } from '../tools/plot';
import { quantityText } from '../tools/quantity';

const RUNS_COMPARED = 50;

type Compared = CompareRunsResponse;

/** Whatever their verdict: a yield among only those that passed would mean nothing. */
export function Comparison(which: { id: string; bench?: string; serial_number?: string }): ReactNode {
  const query = useQuery({
    queryKey: ['runs', 'comparison', which],
    queryFn: () => compareRuns({ ...which, limit: RUNS_COMPARED }),
  });
  return (
    <Section title="Comparison">
      <Loaded query={query}>{(compared) => <Trends compared={compared} />}</Loaded>
    </Section>
  );
}

function Trends({ compared }: { compared: Compared }): ReactNode {
  const { runs, boards, first_pass_yield, final_yield, steps, note } = compared;
  const [shown, pager] = usePages(steps);
  return (
    <Stack p="sm" pt={0} gap="sm">
      <Figures
        size="1.25rem"
        figures={{
          'Latest runs': String(runs.length),
          'Boards judged': String(boards),
          'First-pass yield': yieldText(first_pass_yield),
          'Final yield': yieldText(final_yield),
        }}
      />
      {note && <Notice tone="warn">{note}</Notice>}
      <SimpleGrid cols={{ base: 1, md: 2 }} spacing="sm">
        {shown.map((step) => (
          <Trend key={`${step.name} ${step.unit ?? ''}`} step={step} runs={runs} />
        ))}
      </SimpleGrid>
      {pager}
    </Stack>
  );
}

function Trend({ step, runs }: { step: Compared['steps'][number]; runs: Compared['runs'] }): ReactNode {
  const { limits, values, verdicts, mean, marginal } = step;
  const [name, unit] = [printable(step.name), step.unit && printable(step.unit)];
  const failed = runs.filter((_, index) => verdicts[index] === 'fail');
  return (
    <Paper component="section" aria-label={name} p="sm" miw={0}>
      <Title order={3} className="wrap" mb={6}>
        {name}
      </Title>
      <Figures
        figures={{
          Yield: yieldText(step.yield),
          'Least margin': marginText({ margin: step.least_margin }),
          Marginal: marginal > 0 ? String(marginal) : '',
          Mean: mean === undefined ? '' : quantityText(mean, unit),
          Limits: printable(limitsText(step)),
        }}
      />
      {mean !== undefined && (
        <Plot
          traces={{ [name]: values }}
          unit={unit}
          categories={{ label: 'Board', names: runs.map(({ serial_number }) => printable(serial_number)) }}
          limits={[limits?.low, limits?.high].filter((limit) => limit !== undefined)}
        />
      )}
      {failed.length > 0 && (
        <Group gap="2px 10px" fz="xs" mt={6}>
          <span className="toned bad">Failed on</span>
          {failed.map(({ id, serial_number }) => (
            <PageLink key={id} href={`/runs/${id}?steps=notable`}>
              {serial_number}
            </PageLink>
          ))}
        </Group>
      )}
    </Paper>
  );
}

/** Leaves out those without a value. */
function Figures({ figures, size }: { figures: Record<string, string>; size?: string }): ReactNode {
  return (
    <Group component="dl" gap="4px 18px" m={0}>
      {Object.entries(figures).map(
        ([name, text]) =>
          text && (
            <div key={name}>
              <Text component="dt" size="xs" c="dimmed">
                {name}
              </Text>
              <Text component="dd" fz={size} fw={500} className="wrap">
                {text}
              </Text>
            </div>
          ),
      )}
    </Group>
  );
}

/** Rounded down, so that one failure in many never reads as 100%. */
function yieldText(share?: number): string {
  return share === undefined ? '' : `${Math.floor(share * 1000) / 10}%`;
}
