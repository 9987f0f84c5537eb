import { readFileSync } from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { Scratch } from '../../test/scratch.js';
import { axiPortOf } from './axi-port.js';
import { DataPort } from './data-port.js';
import { SimulatedBoard } from './simulated-board.js';

it('logs each change, and neither reads nor refusals', async () => {
  const scratch = new Scratch();
  onTestFinished(() => scratch.remove());
  const logFile = scratch.newPath();
  const board = new SimulatedBoard({ serial: 'SIM', createGateware: () => ({ axi: {} }), logFile });
  const port = new DataPort(board);

  port.setWireInValue(3, 5);
  await port.updateWireIns();
  await port.updateWireOuts();
  await port.activateTriggerIn(0x40, 2);
  await expect(port.activateTriggerIn(0x20, 2)).rejects.toThrow('InvalidEndpoint');
  await port.writeToPipeIn(0x80, new ArrayBuffer(16));
  await port.readFromPipeOut(0xa0, new ArrayBuffer(16));
  await port.writeRegister(8, 9);
  const { axiLite, axiFull, axiStream } = axiPortOf(board);
  await axiLite.write(4, 6);
  await axiLite.read(4);
  await axiFull.write(64, new ArrayBuffer(8));
  await axiStream.read(new ArrayBuffer(8));
  await axiStream.reset();
  await board.configure(new Uint8Array(4));

  expect(readFileSync(logFile, 'utf8').split('\n')).toEqual([
    '{"op":"wireIns","changed":[{"address":3,"value":5}]}',
    '{"op":"trigger","address":64,"bit":2}',
    '{"op":"pipe","address":128,"length":16}',
    '{"op":"register","address":8,"value":9}',
    '{"op":"axiWord","address":4,"value":6}',
    '{"op":"axi","bus":"Full","address":64,"length":8}',
    '{"op":"axiReset","bus":"Stream"}',
    '{"op":"configure","length":4}',
    '',
  ]);
});
