import { notifications } from '@mantine/notifications';
import { useMutation, type UseMutationResult } from '@tanstack/react-query';
import { queryClient } from './client';

/** A change. It is never repeated, and afterwards everything in view is read again. */
export function useAction<Input, Result>(
  act: (input: Input) => Promise<Result>,
  onError?: (error: Error) => void,
): UseMutationResult<Result, Error, Input> {
  return useMutation({
    mutationFn: act,
    onError,
    onSettled: () => void queryClient.invalidateQueries(),
    gcTime: 0,
  });
}

/** A failure stays until it is closed. */
export function tell(message: string, isFailure = false): void {
  notifications.show({
    message,
    color: isFailure ? 'red' : undefined,
    autoClose: isFailure ? false : 10_000,
    closeButtonProps: { 'aria-label': 'Close' },
  });
}
