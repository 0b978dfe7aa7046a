import { gitlabWorld } from '@pragent/testing/fake-forges/world';
import { forgeContract } from '../shared/contract.shared.spec';
import { gitlabRepository } from './repository';

forgeContract(gitlabWorld, gitlabRepository);
