import { defineConfig } from '@hey-api/openapi-ts';

export default defineConfig({
  input: './dist/openapi.json',
  output: 'apps/dashboard/src/api/generated',
  plugins: [
    { name: '@hey-api/client-fetch', throwOnError: true, baseUrl: false },
    { name: '@hey-api/sdk', paramsStructure: 'flat', responseStyle: 'data', auth: false },
  ],
});
