import { defineConfig } from 'vitest/config';

export default defineConfig({
  ssr: { resolve: { conditions: ['benchgate-source', 'node'] } },
  test: {
    include: ['{apps,libs,examples,test}/**/*.test.ts'],
    testTimeout: 60_000,
    hookTimeout: 90_000,
    // The tests mostly wait.
    maxWorkers: 4,
    reporters: [['default', { summary: false }]],
    slowTestThreshold: 10_000,
    expect: { requireAssertions: true, poll: { timeout: 20_000, interval: 25 } },
  },
});
