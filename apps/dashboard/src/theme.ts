import { createTheme, type CSSVariablesResolver } from '@mantine/core';

const small = { defaultProps: { size: 'xs' } };

export const theme = createTheme({
  primaryColor: 'indigo',
  primaryShade: 8,
  defaultRadius: 'sm',
  respectReducedMotion: true,
  fontFamily: 'Inter, system-ui, sans-serif',
  fontSizes: { xs: '0.8125rem', sm: '0.875rem', md: '0.875rem' },
  headings: {
    fontWeight: '600',
    sizes: { h1: { fontSize: '1.25rem' }, h2: { fontSize: '1rem' }, h3: { fontSize: '0.875rem' } },
  },
  components: {
    Button: { defaultProps: { size: 'xs', variant: 'default' } },
    TextInput: small,
    PasswordInput: small,
    Textarea: small,
    NativeSelect: small,
    Checkbox: small,
    SegmentedControl: small,
    Paper: { defaultProps: { withBorder: true } },
    Modal: {
      defaultProps: { closeButtonProps: { 'aria-label': 'Close' }, transitionProps: { duration: 0 } },
    },
  },
});

/** Mantine's own quiet colours fall short of WCAG's contrast. */
export const colours: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    '--mantine-color-dimmed': '#5a626b',
    '--mantine-color-placeholder': '#6c747d',
    '--mantine-color-error': '#b42323',
    '--mantine-color-red-filled': '#c92a2a',
    '--canvas': '#f6f7f9',
    '--good': '#237032',
    '--busy': '#3b5bdb',
    '--warn': '#975200',
  },
  dark: {
    '--mantine-color-body': '#1e2024',
    '--mantine-color-text': '#dcdfe3',
    '--mantine-color-dimmed': '#a3a9b1',
    '--mantine-color-placeholder': '#9aa0a8',
    '--mantine-color-error': '#ff9494',
    '--mantine-color-red-filled': '#c92a2a',
    '--mantine-color-anchor': '#9db1ff',
    '--canvas': '#16171a',
    '--good': '#69db7c',
    '--busy': '#9db1ff',
    '--warn': '#ffc078',
  },
});
