import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { ROOT } from '../support/command.ts';
import { fileScratch } from '../support/file-scratch.ts';

const scratch = fileScratch();

/** What `npm run lint` would say of a copy in which a field's line is replaced. */
function breakingWith(line: string) {
  const cwd = scratch.folder();
  for (const path of ['proto', 'buf.yaml']) cpSync(ROOT + path, join(cwd, path), { recursive: true });
  const file = join(cwd, 'proto/benchgate/edge/v1/edge.proto');
  writeFileSync(file, readFileSync(file, 'utf8').replace('string sha256 = 4;', line));
  const args = ['breaking', '--against', 'proto/baseline.binpb'];
  return spawnSync(`${ROOT}node_modules/.bin/buf`, args, { cwd, encoding: 'utf8' });
}

it('lets the edge protocol gain a field, but not lose one', () => {
  expect(breakingWith('$& string added = 999;')).toMatchObject({ status: 0, stdout: '' });
  expect(breakingWith('')).toMatchObject({
    status: 100,
    stdout: expect.stringMatching(/"sha256".* was deleted/),
  });
});
