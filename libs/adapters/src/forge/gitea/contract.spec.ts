import { describeOnGitea, giteaWorld } from '@pragent/testing/gitea-world';
import { forgeContract } from '../shared/contract.shared.spec';
import { giteaRepository } from './repository';

describeOnGitea('the forge contract on a real Gitea', () =>
  forgeContract(giteaWorld, giteaRepository, { largestPage: 50 }),
);
