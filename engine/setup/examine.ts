import type { Observation, Topic } from '../../actors/setup/observation.js';

/** Makes some observations, and tells whether none is a failure. An error is a failure under that topic. */
export type Examine = (topic: Topic, look: () => Promise<Observation | Observation[]>) => Promise<boolean>;
