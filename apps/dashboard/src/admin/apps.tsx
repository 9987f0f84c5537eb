import { Text, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { deployApp, rollBackApp, uploadArtifact } from '../api/generated';
import { BenchLink } from '../benches/bench-link';
import { useBenchSearch } from '../benches/search';
import { ActionButton } from '../parts/action-button';
import { FormDialog } from '../parts/action-form';
import { DataTable } from '../parts/data-table';
import { Empty, Loading, Section } from '../parts/page';
import { Status } from '../parts/status';

export function Apps(): ReactNode {
  const [benches, searchField] = useBenchSearch();
  const rows = benches?.flatMap(({ name: bench, devices }) =>
    devices.map(({ name: device, ...rest }) => ({ bench, device, ...rest })),
  );
  return (
    <Section title="App versions" actions={searchField}>
      {rows ? (
        <DataTable
          rows={rows}
          keyOf={({ bench, device }) => `${bench}/${device}`}
          wide={['Kind', 'Package']}
          columns={{
            Device: ({ bench, device }) => (
              <>
                <BenchLink name={bench} />/{device}
              </>
            ),
            Kind: ({ kind }) => kind,
            Version: ({ version }) => version,
            Package: ({ deployed }) =>
              deployed ? <span className="mono">{deployed.slice(0, 12)}</span> : 'From bench.yaml',
            Deployment: ({ deployment }) => {
              if (!deployment) return <span className="dimmed">Not allowed by bench.yaml</span>;
              if (deployment.waiting) return <Status tone="busy">Waiting for the bench</Status>;
              return deployment.failure ? (
                <>
                  <Status tone="bad">Failed</Status> {deployment.failure}
                </>
              ) : (
                <Status tone="good">Current</Status>
              );
            },
          }}
          actions={({ bench, device, deployment }) =>
            deployment && (
              <>
                <Deploy bench={bench} device={device} />
                <ActionButton
                  subject={`${bench}/${device}`}
                  warning="A deployment that is waiting is taken back. Otherwise the device gets its previous app once the bench is free."
                  act={() => rollBackApp({ bench, device })}
                >
                  Roll back
                </ActionButton>
              </>
            )
          }
          empty={<Empty title="No devices" />}
        />
      ) : (
        <Loading />
      )}
    </Section>
  );
}

function Deploy({ bench, device }: { bench: string; device: string }): ReactNode {
  async function deploy(file: File): Promise<unknown> {
    const { sha256 } = await uploadArtifact({ name: file.name, body: file });
    return deployApp({ bench, device, sha256 });
  }
  return (
    <FormDialog
      title={`Deploy to ${bench}/${device}`}
      label="Deploy"
      button={{ size: 'compact-xs', children: 'Deploy' }}
      act={(fields) => deploy(fields.file('package'))}
    >
      <TextInput
        type="file"
        name="package"
        accept=".fpp"
        label="Package"
        description="From “benchgate app pack”."
        required
      />
      <Text size="xs">
        It runs as trusted code on the bench PC, once the bench is free. If it fails to start, the earlier app
        comes back.
      </Text>
    </FormDialog>
  );
}
