import { userInfo } from 'node:os';
import { BenchgateError, messageOf } from '#contracts/errors';
import { printable } from '#contracts/printable';
import { askEdge, benchNameIn, type LocalAnswer } from '#edge/start';
import { defaultDataDir } from './data-dir.js';
import { findEdgeFolders } from './edge-folders.js';

interface Flags {
  config?: string;
  dataDir?: string;
  reason?: string;
  json?: boolean;
}

/** `edge stop` and `edge resume`. They need no token: whoever can write to an edge's folder has the bench. */
export async function askEdges(action: 'stop' | 'resume', flags: Flags): Promise<void> {
  process.env.BENCHGATE_LOG_LEVEL ??= 'error';
  const request = {
    action,
    by: `${userInfo().username} at the bench PC`,
    reason: flags.reason?.slice(0, 200) ?? '',
  };
  const answers = await Promise.all(
    (await edgeFolders(flags)).map(async (folder) => {
      const answer = await askEdge(folder, request).catch((error: unknown): LocalAnswer => ({
        bench: folder,
        handsOn: false,
        failure: messageOf(error),
      }));
      if (!flags.json) console.log(printable(answerText(action, answer)));
      return answer;
    }),
  );
  if (flags.json) console.log(JSON.stringify(answers));
  process.exit(
    answers.some(({ failure, doubt, handsOn }) => failure ?? doubt ?? (handsOn && action === 'stop')) ? 1 : 0,
  );
}

async function edgeFolders({ config, dataDir }: Flags): Promise<string[]> {
  const root = dataDir ?? defaultDataDir();
  const folders = findEdgeFolders(root, config === undefined ? undefined : await benchNameIn(config));
  if (folders.length > 0) return folders;
  throw new BenchgateError(
    'not_found',
    `NOTHING WAS DONE: no edge keeps its state in ${root}. Run this as the edge's user, or give its --data-dir.`,
  );
}

function answerText(action: string, { bench, handsOn, failure, doubt }: LocalAnswer): string {
  if (failure) return `${bench}: FAILED, so outputs may still be on. ${failure}`;
  if (action === 'resume') return `${bench} takes writes again.`;
  const done = handsOn
    ? 'It is held hands-on, so its devices were NOT switched off.'
    : doubt
      ? `But ${doubt}`
      : 'Its safe state has run.';
  return `${bench} is stopped. ${done} Writes are refused until "benchgate edge resume".`;
}
