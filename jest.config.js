export default {
  testMatch: ['<rootDir>/test/**/*.test.ts'],
  setupFilesAfterEnv: ['<rootDir>/test/after-each.js'],
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  transform: { '^.+\\.ts$': ['@swc/jest', { jsc: { parser: { syntax: 'typescript' }, target: 'es2022' } }] },
  // Scenarios mostly wait on child processes, so jest's default of one worker on two cores leaves one idle.
  maxWorkers: '100%',
  // By default jest wraps a finished file's globals in setters that recurse without end when one is written to.
  testEnvironmentOptions: { globalsCleanup: 'off' },
  testTimeout: 240_000,
};
