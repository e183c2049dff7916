import { type Change, readBothSides } from './change.js';
import { MANIFESTS, type Manifest, packagesIn } from './manifests.js';

/** Go puts a major version in the module's path, so a bump changes the name. */
function identity({ registry }: Manifest, name: string): string {
  return `${registry} ${registry === 'go' ? name.replace(/[/.]v\d+$/, '') : name}`;
}

/** Returns the packages that a change declares and that none of the changed manifests declared before. */
export async function findNewDependencies(change: Change): Promise<string[]> {
  const files = change.files.flatMap((file) => {
    const manifest = MANIFESTS.find(({ files }) => files.test(file.path));
    return manifest ? [{ ...file, manifest }] : [];
  });
  if (files.every(({ status }) => status === 'deleted')) return [];
  const [before, after] = await readBothSides(change, files);

  const listed = files.flatMap(({ path, manifest }) =>
    packagesIn(manifest, before.get(path)).map((name) => identity(manifest, name)),
  );
  const known = new Set(listed);
  const added = files.flatMap(({ path, manifest }) =>
    packagesIn(manifest, after.get(path)).filter((name) => !known.has(identity(manifest, name))),
  );
  return [...new Set(added)].sort();
}
