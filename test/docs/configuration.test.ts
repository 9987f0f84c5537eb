import { format } from 'prettier';
import { expect, it } from 'vitest';
import { configurationPage } from './configuration-page.ts';

it('has a current docs/configuration.md, which "./dev test test/docs -u" writes', async () => {
  const page = await format(configurationPage(), { parser: 'markdown' });
  await expect(page).toMatchFileSnapshot('../../docs/configuration.md');
});
