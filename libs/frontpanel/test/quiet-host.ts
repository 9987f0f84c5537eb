/** An edge whose bench is free, and that ignores all news. */
export const QUIET_HOST = {
  folder: 'unused',
  changed() {},
  wasReset() {},
  show() {},
  isResuming: () => false,
  holdId() {},
};
