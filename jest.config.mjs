export default {
  roots: ['<rootDir>/apps', '<rootDir>/libs'],
  testMatch: ['**/*.spec.ts'],
  testTimeout: 60_000,
  maxWorkers: '100%',
  extensionsToTreatAsEsm: ['.ts'],
  transform: {
    '\\.ts$': ['@swc/jest', { jsc: { target: 'es2023', parser: { syntax: 'typescript' } } }],
    '\\.md$': '<rootDir>/tools/testing/text-transform.mjs',
  },
  moduleNameMapper: {
    '^@pragent/testing/(.*)$': '<rootDir>/tools/testing/$1',
    '^@pragent/(.*)$': '<rootDir>/libs/$1/src/index.ts',
  },
};
