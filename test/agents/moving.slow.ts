import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { emptyTranscript } from '../../dist/actors/agents/programs/adapter.js';
import { adapters } from '../../dist/actors/agents/programs/index.js';
import { startProgram } from './direct.js';
import { inTurn, programs, stage } from './stage.js';

// A plan cannot choose its worktrees, so this goes straight to the adapter.
test.each(programs.filter((program) => adapters[program].resumesElsewhere))(
  '%s, resumed in another worktree, works there and not where it began',
  async (program) => {
    const { repo, requests } = await stage((request) =>
      request.prompt.includes('Go on') ? inTurn({ run: 'touch made' })(request) : { say: 'Begun.' },
    );
    const other = join(repo.scratch, 'other');
    await repo.git('clone', '--quiet', '.', other);

    const { reader } = adapters[program];
    async function ask(input, cwd, resume?) {
      const { stdout } = await startProgram(repo, program, input, { cwd, resume });
      const transcript = emptyTranscript();
      const { read } = reader(transcript, Date.now);
      for (const line of stdout) read(JSON.parse(line));
      return transcript.conversation;
    }

    await ask('Go on.', other, await ask('Begin.', repo.dir));
    expect(requests.at(-1).earlier).toEqual(['Begun.']);
    expect([repo.dir, other].map((folder) => existsSync(join(folder, 'made')))).toEqual([false, true]);
  },
);
