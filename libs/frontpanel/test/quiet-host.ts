/** An edge whose bench is free, and that ignores all news. */
export const QUIET_HOST = { changed() {}, wasReset() {}, isResuming: () => false };
