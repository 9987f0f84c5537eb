/** Names the request that this browser has made. */
export const CONSENT_COOKIE = 'benchgate_consent';
export const CONSENT_SECONDS = 600;

/** The sort of record in which the command line's token waits until its code is redeemed. */
export const TOKEN_FOR_CLI = 'TokenForCli';
