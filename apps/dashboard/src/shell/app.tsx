import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Route, Switch } from 'wouter';
import { BenchgateError } from '#contracts/errors';
import { ActivityPage } from '../activity/activity-page';
import { AdminPage } from '../admin/admin-page';
import { getIdentity } from '../api/generated';
import { BenchPage } from '../bench/bench-page';
import { BenchesPage } from '../benches/benches-page';
import { ConfirmationsPage } from '../confirmations/confirmations-page';
import { ConnectPage } from '../connect/connect-page';
import { ConsentPage } from '../connect/consent-page';
import { Empty, Loading, Page } from '../parts/page';
import { DraftPage } from '../profiles/draft-page';
import { ProfilesPage } from '../profiles/profiles-page';
import { ReservationsPage } from '../reservations/reservations-page';
import { RunPage } from '../runs/run-page';
import { RunsPage } from '../runs/runs-page';
import { ScriptPage } from '../scripts/script-page';
import { ScriptsPage } from '../scripts/scripts-page';
import { SequencePage } from '../sequences/sequence-page';
import { SequencesPage } from '../sequences/sequences-page';
import { Invitation, SignIn, Unreachable } from './entrances';
import { MeContext } from './me';
import { Shell } from './shell';

const RETRY_MS = 3000;

export function App(): ReactNode {
  const { data: me, error } = useQuery({
    queryKey: ['me'],
    queryFn: () =>
      getIdentity().catch((failure: unknown) => {
        if (failure instanceof BenchgateError && failure.code === 'unauthenticated') return null;
        throw failure;
      }),
    refetchInterval: ({ state }) => (state.status === 'error' ? RETRY_MS : false),
  });
  if (location.pathname === '/invitation') return <Invitation />;
  if (me === null) return <SignIn />;
  if (!me) return error ? <Unreachable error={error} /> : <Loading />;
  const [, consentId] = /^\/consent\/([\w-]+)/.exec(location.pathname) ?? [];
  if (consentId)
    return (
      <MeContext value={me}>
        <ConsentPage id={consentId} />
      </MeContext>
    );
  return (
    <MeContext value={me}>
      <Shell key={me.user}>
        <Switch>
          <Route path="/" component={BenchesPage} />
          <Route path="/benches/:name">
            {({ name }) => <BenchPage key={name} name={name.toLowerCase()} />}
          </Route>
          <Route path="/reservations" component={ReservationsPage} />
          <Route path="/activity" component={ActivityPage} />
          <Route path="/confirmations/:id?">{({ id }) => <ConfirmationsPage id={id} />}</Route>
          <Route path="/scripts" component={ScriptsPage} />
          <Route path="/scripts/:name">{({ name }) => <ScriptPage key={name} name={name} />}</Route>
          <Route path="/sequences" component={SequencesPage} />
          <Route path="/sequences/:id">{({ id }) => <SequencePage key={id} id={id} />}</Route>
          <Route path="/runs" component={RunsPage} />
          <Route path="/runs/:id">{({ id }) => <RunPage key={id} id={id} />}</Route>
          <Route path="/profiles" component={ProfilesPage} />
          <Route path="/profiles/:id">{({ id }) => <DraftPage key={id} id={id} />}</Route>
          <Route path="/connect" component={ConnectPage} />
          <Route path="/admin/:tab?">{({ tab }) => <AdminPage tab={tab} />}</Route>
          <Page title="Not found">
            <Empty title="There is no such page" />
          </Page>
        </Switch>
      </Shell>
    </MeContext>
  );
}
