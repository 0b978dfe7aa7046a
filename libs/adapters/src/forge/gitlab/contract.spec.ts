import { gitlabWorld } from '@pragent/testing/fake-forges/world';
import { forgeContract } from '../contract.shared.spec';
import { gitlabRepository } from '.';

forgeContract(gitlabWorld, gitlabRepository);
