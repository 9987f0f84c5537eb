import { Button } from '@mantine/core';
import { IconPlayerStopFilled } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { stopBench } from '../api/generated';
import { tell, useAction } from '../api/use-action';

export async function stop(bench: string): Promise<void> {
  const { safe, next } = await stopBench({ bench });
  tell(safe ? `${bench} is stopped, and in its safe state.` : next, !safe);
}

/** It asks nothing first, and can always be pressed again. */
export function StopButton({ bench }: { bench: string }): ReactNode {
  const action = useAction(stop, (error) => tell(`${bench} may NOT be stopped. ${error.message}`, true));
  return (
    <Button
      size="sm"
      variant="filled"
      color="red"
      flex="none"
      data-repeatable
      leftSection={<IconPlayerStopFilled size={15} />}
      onClick={() => action.mutate(bench)}
    >
      {action.isPending ? 'Stopping' : 'Stop'}
    </Button>
  );
}
