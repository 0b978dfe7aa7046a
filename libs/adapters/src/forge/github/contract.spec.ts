import { githubWorld } from '@pragent/testing/fake-forges/world';
import { forgeContract } from '../shared/contract.shared.spec';
import { githubRepository } from './repository';

forgeContract(githubWorld, githubRepository);
