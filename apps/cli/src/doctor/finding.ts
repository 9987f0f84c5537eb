export interface Finding {
  check: 'node' | 'config' | 'library' | 'udev' | 'boards' | 'gateway' | 'link' | 'clock';
  /** Only `failed` makes the command fail. */
  status: 'ok' | 'skipped' | 'warning' | 'failed';
  /** What was found and, unless all is well, what to do. */
  message: string;
}

export function findingsOf(check: Finding['check']): (status: Finding['status'], message: string) => Finding {
  return (status, message) => ({ check, status, message });
}
