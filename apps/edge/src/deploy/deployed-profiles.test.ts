import { hash } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { beforeEach, expect, it } from 'vitest';
import { ProfileLibrary } from '#instruments/device/profile-library';
import { EdgeState } from '../state/edge-state.js';
import { DeployedProfiles } from './deployed-profiles.js';

function version(model: string, description: string) {
  const yaml = `instrument: { manufacturer: Acme, model: ${model}, description: ${description} }\n`;
  return { key: `acme_${model}`, sha256: hash('sha256', yaml), yaml };
}

const [A1, A2, B1] = [version('a', 'a1'), version('a', 'a2'), version('b', 'b1')];
let state: EdgeState;

beforeEach(() => {
  const folder = mkdtempSync(join(tmpdir(), 'benchgate-test-'));
  state = new EdgeState(folder);
  return () => {
    state.close();
    rmSync(folder, { recursive: true });
  };
});

function start() {
  const library = new ProfileLibrary([], []);
  const profiles = new DeployedProfiles(library, state, pino({ level: 'silent' }));
  profiles.load();
  return { profiles, inForce: () => library.all.map(({ profile }) => profile.description) };
}

it('asks only for what it lacks, and changes nothing until it has all', () => {
  const { profiles, inForce } = start();
  expect(profiles.receive({ profiles: [B1, A1] }, [])).toEqual([B1.sha256, A1.sha256]);
  expect([profiles.receive(undefined, [A1]), inForce()]).toEqual([[B1.sha256], []]);
  expect([profiles.receive(undefined, [B1]), inForce()]).toEqual([[], ['b1', 'a1']]);
  const restarted = start();
  expect(restarted.inForce()).toEqual(['b1', 'a1']);
  expect(restarted.profiles.receive({ profiles: [A2, B1] }, [])).toEqual([A2.sha256]);
});

it('keeps the former version when a text does not have its hash', () => {
  const { profiles, inForce } = start();
  profiles.receive({ profiles: [A1] }, [A1]);
  const lacking = profiles.receive({ profiles: [A2] }, [{ ...A2, yaml: version('a', 'other').yaml }]);
  expect([lacking, inForce(), start().inForce()]).toEqual([[], ['a1'], ['a1']]);
});
