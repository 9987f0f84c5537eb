import { Button, Stack, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { useLocation } from 'wouter';
import { printable } from '#contracts/printable';
import { checkSequence, draftSequence } from '../api/generated';
import { ActionForm } from '../parts/action-form';
import { Dialog } from '../parts/dialog';
import { Notice } from '../parts/status';
import { useMe } from '../shell/me';
import { Remarks } from './remarks';
import { latestOf, pathOf, type Sequence } from './sequence';
import template from './template.yaml?raw';
import { YamlField } from './yaml-field';

/** What was typed outlasts the dialog, so that a stray Escape loses nothing. */
export function SequenceEditor({ sequence }: { sequence?: Sequence }): ReactNode {
  const { role } = useMe();
  const [, navigate] = useLocation();
  const [isOpen, dialog] = useDisclosure();
  const [yaml, setYaml] = useState(sequence?.yaml ?? template);
  const check = useMutation({ mutationFn: () => checkSequence({ yaml }) });
  if (role === 'viewer' || sequence?.lockedBy) return null;
  return (
    <>
      <Button variant={sequence ? 'default' : 'filled'} onClick={dialog.open}>
        {sequence ? 'Edit' : 'New sequence'}
      </Button>
      <Dialog
        opened={isOpen}
        onClose={dialog.close}
        title={sequence ? `Edit version ${sequence.version}` : 'New sequence'}
        size="xl"
        closeOnClickOutside={false}
      >
        <ActionForm
          label={sequence ? 'Save as a new version' : 'Save as a draft'}
          act={() => {
            check.reset();
            return draftSequence({ yaml, id: sequence?.id });
          }}
          onDone={(saved) => {
            dialog.close();
            navigate(pathOf(saved));
          }}
          beside={
            <Button loading={check.isPending} onClick={() => check.mutate()}>
              Check
            </Button>
          }
        >
          {sequence && latestOf(sequence) > sequence.version && (
            <Notice tone="warn">
              Version {latestOf(sequence)} is newer. What you save follows it, without its changes.
            </Notice>
          )}
          {!sequence && (
            <Text size="xs" c="dimmed">
              With the name of another sequence, it becomes that one’s next version.
            </Text>
          )}
          <YamlField
            value={yaml}
            onChange={(text) => {
              setYaml(text);
              check.reset();
            }}
          />
          {check.error && <Notice tone="bad">{printable(check.error.message)}</Notice>}
          <Stack gap="xs" role="status">
            {check.data?.reviews.map((review) => (
              <Stack key={review.bench} gap={4}>
                <Text fw={500}>
                  It {review.problems.length > 0 ? 'cannot run on' : 'fits'} {review.bench}
                </Text>
                <Remarks review={review} />
              </Stack>
            ))}
          </Stack>
        </ActionForm>
      </Dialog>
    </>
  );
}
