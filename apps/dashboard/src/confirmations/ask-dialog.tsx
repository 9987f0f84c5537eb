import type { ReactNode } from 'react';
import { Store, useStore } from '../live/store';
import { Dialog } from '../parts/dialog';
import { OneConfirmation } from './one-confirmation';

const asking = new Store<{ id: string; answer: (isAccepted: boolean) => void } | undefined>(undefined);

/** For the viewer's own call. A question that is open is never replaced under their hand. */
export async function askToConfirm(id: string): Promise<boolean> {
  if (asking.value) return false;
  const isAccepted = await new Promise<boolean>((answer) => asking.set({ id, answer }));
  asking.set(undefined);
  return isAccepted;
}

export function AskDialog(): ReactNode {
  const question = useStore(asking, (value) => value);
  return (
    <Dialog
      opened={question !== undefined}
      onClose={() => question?.answer(false)}
      title="This call is dangerous"
      size="lg"
    >
      {question && (
        <OneConfirmation key={question.id} id={question.id} onAccepted={() => question.answer(true)} />
      )}
    </Dialog>
  );
}
