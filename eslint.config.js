import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import hooks from 'eslint-plugin-react-hooks';
import ts from 'typescript-eslint';

export default defineConfig(
  globalIgnores(['dist', '.tools', '**/generated']),
  js.configs.recommended,
  ts.configs.strict,
  {
    files: ['{apps,libs,examples,templates}/**/*.{ts,tsx}'],
    ignores: ['**/*.test.ts', 'libs/*/test/**'],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/no-confusing-void-expression': 'off',
      '@typescript-eslint/no-extraneous-class': ['error', { allowWithDecorator: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    },
  },
  {
    files: ['apps/dashboard/**'],
    plugins: { hooks },
    rules: { 'hooks/rules-of-hooks': 'error', 'hooks/exhaustive-deps': 'error' },
  },
  {
    files: ['examples/scripts/*.js'],
    languageOptions: {
      globals: { mcp: 'readonly' },
      parserOptions: { ecmaFeatures: { globalReturn: true } },
    },
  },
  {
    files: ['**/test/**', '**/*.test.ts'],
    rules: {
      'no-undef': 'off',
      '@typescript-eslint/no-explicit-any': 'off',
      'no-restricted-syntax': [
        'error',
        {
          selector:
            'ExpressionStatement > CallExpression[callee.object.name="fc"][callee.property.name="assert"]',
          message: 'Await it, or the test ends before the property is checked.',
        },
      ],
    },
  },
);
