import { describeOnGitea, giteaWorld } from '@pragent/testing/gitea-world';
import { forgeContract } from '../contract.shared.spec';
import { giteaRepository } from './index';

describeOnGitea('the forge contract on a real Gitea', () =>
  forgeContract(giteaWorld, giteaRepository, { largestPage: 50 }),
);
