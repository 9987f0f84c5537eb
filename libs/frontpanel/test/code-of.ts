/** The SDK's error code that `run` throws or rejects with, or 0. */
export const codeOf = (run: () => unknown) =>
  Promise.try(run).then(
    () => 0,
    (error) => error.code,
  );
