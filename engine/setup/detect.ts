import type { Repository } from '../../actors/git/repository.js';
import { installedPrograms } from '../../actors/setup/agents.js';
import { commandsOf, findToolchains } from '../../actors/setup/toolchains.js';

/** The keys that `init` would write for this repository, for a run that has no plan file. */
export const detectSettings = async (repository: Repository): Promise<object> => ({
  agent: installedPrograms()[0],
  ...commandsOf(await findToolchains(repository)),
});
