import { Box, Button, Group, SimpleGrid } from '@mantine/core';
import type { ReactNode } from 'react';
import { printable } from '#contracts/printable';
import { REPORT_FORMATS, type ReportFormat, type RunHead } from '#sequences/record';
import { factsOf } from '#sequences/report/content/summary';
import { Section } from '../parts/page';
import { Facts } from '../parts/text';

const FORMAT_NAMES: Record<ReportFormat, string> = {
  html: 'HTML',
  pdf: 'PDF',
  junit: 'JUnit',
  csv: 'CSV',
  json: 'JSON',
};

export function Reports({ id }: { id: string }): ReactNode {
  return (
    <Group gap={6} role="group" aria-label="Reports">
      <span className="dimmed">Report</span>
      {REPORT_FORMATS.map((format) => (
        <Button
          key={format}
          component="a"
          px={8}
          download
          href={`/api/v1/runs/${id}/report?format=${format}`}
        >
          {FORMAT_NAMES[format]}
        </Button>
      ))}
    </Group>
  );
}

export function RunFacts({ run }: { run: RunHead }): ReactNode {
  const devices = run.devices.map(({ device, kind, serial, identity, version }): [string, ReactNode] => [
    device,
    <>
      {kind}, serial {printable(serial)}
      <div className="mono">{printable(identity ?? '')}</div>
      <div className="mono dimmed">{printable(version)}</div>
    </>,
  ]);
  return (
    <SimpleGrid cols={{ base: 1, lg: 2 }} spacing="sm" fz="xs">
      <Section title="Record">
        <Box p="sm" pt={0}>
          <Facts facts={Object.fromEntries(factsOf(run).map(([name, text]) => [name, printable(text)]))} />
        </Box>
      </Section>
      <Section title="Devices">
        <Box p="sm" pt={0}>
          <Facts facts={Object.fromEntries(devices)} />
        </Box>
      </Section>
    </SimpleGrid>
  );
}
