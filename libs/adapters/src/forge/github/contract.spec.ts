import { githubWorld } from '@pragent/testing/fake-forges/world';
import { forgeContract } from '../contract.shared.spec';
import { githubRepository } from '.';

forgeContract(githubWorld, githubRepository);
