import { QueryClient } from '@tanstack/react-query';
import { BenchgateError, toErrorCode } from '#contracts/errors';
import { client } from './generated/client.gen';

export const queryClient = new QueryClient({
  // The gateway may be on a network that the browser believes to be offline.
  defaultOptions: { queries: { retry: false, networkMode: 'always' }, mutations: { networkMode: 'always' } },
});

export function checkSession(): void {
  void queryClient.invalidateQueries({ queryKey: ['me'] }, { cancelRefetch: false });
}

client.interceptors.error.use((body, _, request) => {
  const { error } = Object(body) as { error?: { code?: string; message?: string } };
  if (error?.code === 'unauthenticated' && !request?.url.endsWith('/me')) checkSession();
  if (error?.code) return new BenchgateError(toErrorCode(error.code), error.message ?? '');
  return request?.method === 'GET'
    ? new BenchgateError('unavailable', 'The gateway does not answer.')
    : new BenchgateError(
        'outcome_unknown',
        'No answer came, so this may or may not have been done. Activity will show.',
      );
});
