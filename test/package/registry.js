import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { execa } from 'execa';

/** An npm registry on loopback. `packages` is name → version → what it exports, and the last version is the latest. */
export async function serveRegistry(folder, packages) {
  const documents = new Map();
  const server = createServer(({ url }, response) => {
    response.writeHead(documents.has(url) ? 200 : 404).end(documents.get(url) ?? '{}');
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;

  mkdirSync(join(folder, 'package'), { recursive: true });
  for (const [name, releases] of Object.entries(packages)) {
    const versions = {};
    for (const [version, value] of Object.entries(releases)) {
      const path = `/${name}/-/${name}-${version}.tgz`;
      writeFileSync(join(folder, 'package/package.json'), JSON.stringify({ name, version }));
      writeFileSync(join(folder, 'package/index.js'), `module.exports = ${JSON.stringify(value)};`);
      await execa('tar', ['czf', 'release.tgz', 'package'], { cwd: folder });
      documents.set(path, readFileSync(join(folder, 'release.tgz')));
      versions[version] = { name, version, dist: { tarball: url + path } };
    }
    documents.set(
      `/${name}`,
      JSON.stringify({ name, versions, 'dist-tags': { latest: Object.keys(releases).at(-1) } }),
    );
  }
  return url;
}
