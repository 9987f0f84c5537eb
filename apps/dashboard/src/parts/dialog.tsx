import { Group, Modal, Text, type ModalProps } from '@mantine/core';
import type { ReactNode } from 'react';
import { useRoute } from 'wouter';
import { StopButton } from '../bench/stop-button';
import { useLab } from '../live/lab';

/** Over a bench's page it covers Stop, and so has one of its own (P9). */
export function Dialog({ children, ...rest }: ModalProps): ReactNode {
  const name = useRoute('/benches/:name')[1]?.name.toLowerCase();
  const mayStop = useLab(({ benches }) => benches?.some((bench) => bench.name === name && !bench.readOnly));
  return (
    <Modal {...rest}>
      {children}
      {name && mayStop && (
        <Group justify="space-between" mt="md" pt="sm" className="dialog-foot">
          <Text size="xs" c="dimmed">
            If something is wrong on {name}:
          </Text>
          <StopButton bench={name} />
        </Group>
      )}
    </Modal>
  );
}
