import { type Finding, findingsOf } from './finding.js';
import type { LocalBench } from './read-setup.js';

const found = findingsOf('boards');

export function checkBoards(seen: string[], benches: LocalBench[]): Finding[] {
  const wanted = benches.flatMap(({ name, boards, edgeRunning }) =>
    boards.map(({ device, serial }) => {
      const board = `Board ${serial} of ${name}/${device}`;
      if (seen.includes(serial)) return found('ok', `${board} is connected.`);
      // The SDK is reported to leave boards that are open out of its list.
      if (edgeRunning) {
        const advice =
          'Its edge seems to be running, and may hold it. Stop the edge and run this again to be sure.';
        return found('warning', `${board} is not listed. ${advice}`);
      }
      const advice =
        'Check its serial number in bench.yaml, its cable and power, and that no other program holds it.';
      return found('failed', `${board} is not connected. ${advice}`);
    }),
  );
  const none = found(
    'warning',
    'The SDK sees no board. If one is connected, check its cable, power and driver.',
  );
  return [seen.length > 0 ? found('ok', `The SDK sees ${seen.join(', ')}.`) : none, ...wanted];
}
