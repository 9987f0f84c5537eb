import '@mantine/core/styles.css';
import '@mantine/notifications/styles.css';
import 'uplot/dist/uPlot.min.css';
import { ignoreRepeatedPresses } from './shell/single-presses';
import './styles.css';
import { MantineProvider } from '@mantine/core';
import { Notifications } from '@mantine/notifications';
import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { queryClient } from './api/client';
import { App } from './shell/app';
import { colours, theme } from './theme';

const nonce = document.querySelector<HTMLElement>('meta[name=style-nonce]')?.nonce ?? '';
// Where the library that locks scrolling behind a dialog looks for it.
Object.assign(globalThis, { __webpack_nonce__: nonce });

ignoreRepeatedPresses();

createRoot(document.getElementById('root') as HTMLElement).render(
  <MantineProvider
    theme={theme}
    cssVariablesResolver={colours}
    defaultColorScheme="auto"
    getStyleNonce={() => nonce}
  >
    <QueryClientProvider client={queryClient}>
      <Notifications limit={4} />
      <App />
    </QueryClientProvider>
  </MantineProvider>,
);
