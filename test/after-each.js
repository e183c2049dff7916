import { afterEach } from '@jest/globals';
import { removeRepos } from './driver.js';

afterEach(removeRepos);
