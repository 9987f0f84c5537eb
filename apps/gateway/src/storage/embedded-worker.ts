import { fsyncSync } from 'node:fs';
import { parentPort, workerData } from 'node:worker_threads';
import { PGlite } from '@electric-sql/pglite';
import { btree_gist } from '@electric-sql/pglite/contrib/btree_gist';
import { PGLiteSocketServer } from '@electric-sql/pglite-socket';

interface NodeFileSystem {
  NODEFS: { stream_ops: { fsync?: (stream: { nfd?: number }) => number } };
}

const { folder, socketPath } = workerData as { folder: string; socketPath: string };

// PGlite does not flush by default: `-F` turns fsync off, and its file system has no such operation.
const database = await PGlite.create(folder, {
  extensions: { btree_gist },
  startParams: [...PGlite.defaultStartParams.filter((flag) => flag !== '-F'), '-c', 'wal_sync_method=fsync'],
});
(database.Module as unknown as NodeFileSystem).NODEFS.stream_ops.fsync = ({ nfd }) => {
  if (nfd !== undefined) fsyncSync(nfd);
  return 0;
};

// The gateway holds one connection; the second is for the moment in which it replaces a broken one.
const server = new PGLiteSocketServer({ db: database, path: socketPath, maxConnections: 2 });
await server.start();

parentPort?.once('message', () => {
  void server
    .stop()
    .then(() => database.close())
    .finally(() => process.exit());
});
parentPort?.postMessage('listening');
