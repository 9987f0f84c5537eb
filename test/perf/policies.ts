import { Lab } from '../support/lab.ts';
import type { Scratch } from '../support/scratch.ts';
import { READ, round } from './calls.ts';
import { alternate, measure } from './load.ts';

const USERS = 1000;
const POLICIES = 200;

/** What a call costs in a lab with many users and policies, beside one with none. */
export async function policies(scratch: Scratch): Promise<void> {
  const [bare, full] = [
    await Lab.start(scratch, { command: 'demo' }),
    await Lab.start(scratch, { command: 'demo' }),
  ];
  const change = async (route: string, body?: object) => {
    const { error } = await full.rest(route, body);
    if (error) throw new Error(error.message);
  };
  for (let user = 0; user < USERS; user++) await full.service(`user-${user}`);
  await change('POST /groups', { group: 'team' });
  await change('PUT /groups/team/members/engineer1');
  // Every policy concerns the caller, and only the last lets the call through.
  for (let n = 1; n < POLICIES; n++) {
    await change('POST /policies', {
      effect: n % 2 ? 'allow' : 'deny',
      group: 'team',
      labels: { room: 'demo' },
      tools: [`other_${n}_*`],
    });
  }
  await change('POST /policies', { effect: 'allow', group: 'team', tools: ['counters__*'] });

  const runs = [bare, full].map(
    (lab) => () => measure({ url: lab.url, token: lab.tokens.engineer1 }, '2025-11-25', READ, 32, 3),
  );
  for (const warmUp of runs) await warmUp();
  const [none, many] = await alternate(runs);
  console.table({
    none: { 'calls/s': Math.round(none.perSecond), cost: 1 },
    [`${USERS} users, ${POLICIES} policies`]: {
      'calls/s': Math.round(many.perSecond),
      cost: round(none.perSecond / many.perSecond),
    },
  });
}
