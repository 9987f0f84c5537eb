import { Button, Group, Stack, Text, useComputedColorScheme } from '@mantine/core';
import { useWindowEvent } from '@mantine/hooks';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import { BenchgateError, toBenchgateError } from '#contracts/errors';
import { isJsonObject } from '#contracts/json';
import type { Device } from '../api/types';
import { useLab } from '../live/lab';
import { Dialog } from '../parts/dialog';
import { Code } from '../parts/text';
import { resultOfCall } from '../tools/call-tool';

const [LOWEST, HIGHEST] = [60, 1600];

/** An app's own page. It is not trusted: all it gets is this device's state, and its tools as the viewer. */
export function AppPage({ bench, device }: { bench: string; device: Device }): ReactNode {
  const place = `${bench}/${device.name}`;
  const frame = useRef<HTMLIFrameElement>(null);
  const [height, setHeight] = useState(LOWEST);
  const [loads, setLoads] = useState(0);
  const isAllowed = useRef(false);
  const [question, setQuestion] = useState<{ text: string; answer: (isYes: boolean) => void }>();
  const state = useLab(({ states }) => states[place]);
  const scheme = useComputedColorScheme();
  // A sandboxed frame has no origin to name.
  const post = (message: object): void => frame.current?.contentWindow?.postMessage(message, '*');
  useEffect(() => post({ state: state ?? {}, scheme }), [state, scheme, loads]);

  async function call(name: unknown, args: unknown): Promise<unknown> {
    const tool = device.tools.find(({ bareName }) => bareName === name);
    if (!tool || !isJsonObject(args))
      throw new BenchgateError('forbidden', `You may call no such tool on ${place}.`);
    // Looking at a bench must never be what drives it.
    if (
      tool.risk !== 'read-only' &&
      !(navigator.userActivation.isActive && document.activeElement === frame.current)
    )
      throw new BenchgateError('forbidden', 'A page may write only just after a click or a key in it.');
    // The click that opened the bench counts as one too, and a frame can take the focus.
    if (tool.risk !== 'read-only' && !isAllowed.current) {
      const text = `${tool.bareName} ${JSON.stringify(args)}`;
      const isYes =
        !question &&
        (await new Promise<boolean>((answer) => setQuestion({ text, answer })).finally(() =>
          setQuestion(undefined),
        ));
      if (!isYes) throw new BenchgateError('forbidden', 'You have not allowed this page to write.');
      isAllowed.current = true;
    }
    return resultOfCall(tool.name, { ...args, bench: place });
  }

  useWindowEvent('message', ({ source, data }: MessageEvent<unknown>) => {
    if (source !== frame.current?.contentWindow || !isJsonObject(data)) return;
    const { id, tool, args } = data;
    if (typeof data.height === 'number')
      return setHeight(Math.min(Math.max(data.height, LOWEST), HIGHEST) + 1);
    call(tool, args).then(
      (result) => post({ id, result }),
      (thrown: unknown) => {
        const { code, message } = toBenchgateError(thrown);
        post({ id, error: { code, message } });
      },
    );
  });

  return (
    <>
      <iframe
        ref={frame}
        className="app-page"
        title={`The page of ${device.name}`}
        sandbox="allow-scripts"
        src={`/api/v1/benches/${bench}/devices/${device.name}/page`}
        height={height}
        onLoad={() => setLoads(loads + 1)}
      />
      <Dialog
        opened={question !== undefined}
        onClose={() => question?.answer(false)}
        title={`Let this page drive ${place}?`}
      >
        <Stack gap="xs">
          <Code>{question?.text ?? ''}</Code>
          <Text size="xs">
            It is the app’s own code. If you allow this, it may write whenever you use it, until you leave.
          </Text>
          <Group justify="end" gap="xs">
            <Button onClick={() => question?.answer(false)}>Refuse</Button>
            <Button variant="filled" onClick={() => question?.answer(true)}>
              Allow
            </Button>
          </Group>
        </Stack>
      </Dialog>
    </>
  );
}
