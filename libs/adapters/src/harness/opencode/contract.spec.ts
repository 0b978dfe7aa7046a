import { commonContract } from '@pragent/testing/harness-contract';
import { describeWithOpencode, opencodeFor } from '@pragent/testing/harness-opencode';
import { createOpencodeHarness } from '.';

describeWithOpencode('opencode', () => {
  commonContract(
    async (provider) => ({
      model: 'opencode',
      harness: createOpencodeHarness({ env: await opencodeFor(provider), retryDelayMs: 1 }),
    }),
    { read: (filePath = 'a.ts') => ({ name: 'read', args: { filePath } }), errorKind: 'opencode_error' },
  );
});
