import type * as api from './generated';

export type Me = api.GetIdentityResponse;
export type Bench = api.ListBenchesResponse['benches'][number];
export type Entry = api.GetHistoryResponse['entries'][number];
export type HistoryFilter = NonNullable<api.TailHistoryData['query']>;
export type Update = api.WatchLabResponse;
export type LastCall = NonNullable<Update['lastCalls']>[number];
export type Device = NonNullable<api.GetCapabilitiesResponse['devices']>[number];
export type Tool = Device['tools'][number];
export type RunningJob = api.ListJobsResponse['jobs'][number];
export type Reservation = api.GetReservationResponse;
export type Confirmation = api.GetConfirmationResponse;
export type Token = api.ListTokensResponse['tokens'][number];
