const REPEAT_AFTER_MS = 500;

/** Resolves at the first SIGINT or SIGTERM. A later one ends the process at once. */
export function stopSignal(): Promise<void> {
  let firstAt: number | undefined;
  return new Promise((resolve) => {
    const onSignal = (): void => {
      firstAt ??= performance.now();
      // One Ctrl-C can arrive twice: from the terminal, and passed on by npm.
      if (performance.now() - firstAt > REPEAT_AFTER_MS) process.exit(1);
      resolve();
    };
    process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
  });
}
