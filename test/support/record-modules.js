// For `node --import`: appends each module that the process loads to the file MODULE_LOG.
import { appendFileSync } from 'node:fs';
import { registerHooks } from 'node:module';

registerHooks({
  load(url, context, next) {
    appendFileSync(process.env.MODULE_LOG, `${url}\n`);
    return next(url, context);
  },
});
