import react from '@vitejs/plugin-react';
import { defaultClientConditions, defineConfig } from 'vite';

export default defineConfig({
  plugins: [react()],
  resolve: { conditions: ['benchgate-source', ...defaultClientConditions] },
  build: { outDir: '../../dist/dashboard', emptyOutDir: true, chunkSizeWarningLimit: 1000 },
});
