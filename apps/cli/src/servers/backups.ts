import { BenchgateError, messageOf } from '#contracts/errors';
import { restoreBackup, writeBackup } from '#gateway/start';
import { askNewPassword, askPassword } from '../client/prompts.js';
import { defaultDataDir } from './data-dir.js';

const PASSPHRASE_CHARACTERS = 12;

interface Flags {
  dataDir?: string;
  json?: true;
}

export async function backUp(
  file: string,
  { dataDir = defaultDataDir('gateway'), json, encrypt }: Flags & { encrypt?: true },
): Promise<void> {
  const passphrase = encrypt && (await askNewPassword('Passphrase'));
  if (passphrase !== undefined && passphrase.length < PASSPHRASE_CHARACTERS)
    throw new BenchgateError(
      'invalid_arguments',
      `A passphrase has ${PASSPHRASE_CHARACTERS} characters or more.`,
    );
  const summary = await writeBackup(file, { dataDir, passphrase }).catch(failed('backup'));
  const { rows, artifacts, lostArtifacts, bytes, hasSecret } = summary;
  if (lostArtifacts > 0) {
    console.error(
      `Artifacts whose files are gone were left out: ${lostArtifacts}. Unless they expired meanwhile, check --data-dir and BENCHGATE_ARTIFACT_DIR.`,
    );
  }
  if (json) return console.log(JSON.stringify(summary));
  console.log(`Wrote ${file}: ${rows} rows and ${artifacts} artifacts in ${(bytes / 1e6).toFixed(1)} MB.`);
  if (!hasSecret) console.log('It does not hold BENCHGATE_SECRET, and cannot be restored without it.');
  else if (!encrypt) console.log("It holds the gateway's keys. Guard it, or use --encrypt.");
}

export async function restore(
  file: string,
  { dataDir = defaultDataDir('gateway'), json }: Flags,
): Promise<void> {
  const askPassphrase = (): Promise<string> => askPassword('Passphrase:');
  const summary = await restoreBackup(file, { dataDir, askPassphrase }).catch(failed('restore'));
  if (json) return console.log(JSON.stringify(summary));
  const { takenAt, review, earlierHeads } = summary;
  console.log(`Restored the backup of ${takenAt}. Holds and jobs have ended, and nobody has access yet.

1. Get in, then start the gateway:
     benchgate recover NAME --data-dir ${JSON.stringify(dataDir)}
2. Do again whatever was removed, narrowed or withdrawn after that time:
     benches (${review.benches}): removals, replaced keys, quarantines, drains and overrides
     policies (${review.policies}) and groups
     approved profiles (${review.profiles}), webhooks (${review.webhooks}) and bookings (${review.bookings})
     users: removals, disabled accounts, roles and changed passwords
3. Only then let people back in:
     users (${review.users}): benchgate user list, then benchgate user reinstate NAME...
     tokens (${review.tokens}): benchgate token list, then benchgate token reinstate ID... or token revoke ID

Sessions, OAuth connections, invitations, join tokens, confirmations and sequence approvals must be made anew.`);
  if (earlierHeads) console.log(`The audit heads that were here are now in ${earlierHeads}.`);
}

/** A full disk or a lost database is the operator's to mend, and needs no stack trace. */
function failed(what: string): (error: unknown) => never {
  return (error) => {
    if (error instanceof BenchgateError) throw error;
    throw new BenchgateError('unavailable', `The ${what} failed: ${messageOf(error)}`);
  };
}
