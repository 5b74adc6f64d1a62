import { defineConfig } from 'vitest/config';
import base from './vitest.config.ts';

// scripts/test-agents.mjs prepares the adapters, the environment and the network that these tests need.
export default defineConfig({
  test: {
    ...base.test,
    include: ['test/agents/**/*.agents.ts'],
    testTimeout: 120_000,
    fileParallelism: false,
    expect: { poll: { timeout: 60_000, interval: 50 } },
  },
});
