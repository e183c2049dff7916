import { readdirSync, readFileSync, writeFileSync } from 'node:fs';

/** Writes the licences of the packages that these bundled files come from. */
export function writeLicences(out, inputs) {
  const folders = inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  const notices = [...new Set(folders)].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
    const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(`${folder}/${file}`, 'utf8') : ''}`;
  });
  writeFileSync(`${out}/LICENSES.txt`, notices.join(`\n${'-'.repeat(80)}\n`));
}
