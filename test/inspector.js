import { once } from 'node:events';
import { createInterface } from 'node:readline';

/** Starts a command that serves the inspector, and gives its process and its address. */
export async function serve(repo, args = ['inspect'], options = {}) {
  const server = repo.start([...args, '--json', '--no-open'], options);
  const [line] = await once(createInterface({ input: server.stdout }), 'line');
  return { server, url: JSON.parse(line).url };
}
