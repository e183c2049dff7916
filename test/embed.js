export const library = new URL('../dist/index.js', import.meta.url);

/**
 * Starts a program that embeds the library, in a process of its own. The program is a function of the library, its
 * input, and the few modules that it may need, and can use nothing else of the test's.
 */
export function startEmbedded(repo, program, input, options = {}) {
  const source = `
    const tools = { fs: await import('node:fs'), child: await import('node:child_process'), xstate: await import('xstate') };
    tools.write = ({ cwd }, file, text = '') => tools.fs.writeFileSync(cwd + '/' + file, text);
    tools.tally = (name, note) => tools.fs.appendFileSync(process.env.SCRATCH + '/' + name + '.tally', note + '\\n');
    console.log(JSON.stringify(await (${program})(await import('${library}'), ${JSON.stringify(input)}, tools)))`;
  return repo.exec(process.execPath, ['--input-type=module', '-e', source], { cwd: new URL('.', library), ...options });
}

/** What such a program gives. It must end by itself. */
export const embed = async (repo, program, input) => JSON.parse((await startEmbedded(repo, program, input)).stdout);
