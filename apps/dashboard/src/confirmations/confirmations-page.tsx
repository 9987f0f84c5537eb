import { Paper } from '@mantine/core';
import type { ReactNode } from 'react';
import { Empty, Loaded, Page } from '../parts/page';
import { Notice } from '../parts/status';
import { useMe } from '../shell/me';
import { ConfirmationCard } from './confirmation-card';
import { OneConfirmation } from './one-confirmation';
import { useConfirmations } from './use-confirmations';

export function ConfirmationsPage({ id }: { id?: string }): ReactNode {
  const { person } = useMe();
  const query = useConfirmations();
  return (
    <Page title="Confirmations">
      {!person && (
        <Notice tone="warn">An admin has to vouch for you before you can accept a dangerous call.</Notice>
      )}
      {id === undefined ? (
        <Loaded query={query}>
          {(all) =>
            all.length === 0 ? (
              <Paper>
                <Empty title="Nothing is waiting">
                  When an AI asks for a dangerous call with one of your tokens, it waits here for your
                  decision.
                </Empty>
              </Paper>
            ) : (
              // A card that moves is a new one, and so is not ready for a click at once.
              all.map((each, place) => (
                <Paper key={`${each.id} ${place}`} component="article" p="sm" maw={860}>
                  <ConfirmationCard confirmation={each} />
                </Paper>
              ))
            )
          }
        </Loaded>
      ) : (
        <Paper component="article" p="sm" maw={860}>
          <OneConfirmation key={id} id={id} />
        </Paper>
      )}
    </Page>
  );
}
