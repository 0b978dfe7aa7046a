import { availableParallelism } from 'node:os';

export default {
  roots: ['<rootDir>/apps', '<rootDir>/libs', '<rootDir>/tools'],
  // A shared spec holds a suite that other specs run.
  testMatch: ['**/*.spec.ts', '!**/*.shared.spec.ts'],
  globalSetup: '<rootDir>/tools/services/global-setup.mjs',
  globalTeardown: '<rootDir>/tools/services/global-teardown.mjs',
  testTimeout: 120_000,
  testSequencer: '<rootDir>/tools/checks/longest-first.mjs',
  // A worker often waits for a server.
  maxWorkers: availableParallelism() + 1,
  // Workers keep the modules of each suite, and a large one is slow to start git from.
  workerIdleMemoryLimit: '350MB',
  extensionsToTreatAsEsm: ['.ts'],
  transform: {
    '\\.ts$': [
      '@swc/jest',
      { jsc: { target: 'es2023', parser: { syntax: 'typescript' }, experimental: { keepImportAttributes: true } } },
    ],
    '\\.md$': '<rootDir>/tools/testing/text-transform.mjs',
  },
  moduleNameMapper: {
    // As in the bundle, zod goes without its fifty languages, which each suite would load again.
    '^\\.\\./locales/index\\.js$': '<rootDir>/node_modules/zod/v4/locales/en.js',
    '^@pragent/testing/(.*)$': '<rootDir>/tools/testing/$1',
    '^@pragent/adapters/server$': '<rootDir>/libs/adapters/src/server.ts',
    '^@pragent/agent$': '<rootDir>/apps/agent/src/index.ts',
    '^@pragent/(.*)$': '<rootDir>/libs/$1/src/index.ts',
  },
};
