# Chores for a release of ashore itself. From a clone of this repository:
#
#   node dist/bin/ashore.cjs run -f docs/examples/release.yaml
#
# They land on the branch ashore/release. Your checkout stays as it is.
jobs: 2
setup: npm ci
verify: npm run typecheck

tasks:
  - id: bump
    title: Raise the minor version
    run: npm version minor --no-git-tag-version
    files: [package.json, package-lock.json]

  - id: version-module
    title: Generate a module that holds the version
    needs: bump
    run: |
      echo "export const version = '$(node -p "require('./package.json').version")';" > plan/version.ts
    requires: plan/version.ts

  - id: export-version
    title: Export the version from the library
    needs: version-module
    run: echo "export { version } from './plan/version.js';" >> index.ts

  - id: infinity
    title: Write Infinity for Number.POSITIVE_INFINITY
    run: git grep -lz Number.POSITIVE_INFINITY -- '*.ts' | xargs -0 perl -pi -e 's/Number\.POSITIVE_INFINITY/Infinity/g'
    forbidPatterns: POSITIVE_INFINITY

  - id: licence-headers
    title: Put the licence identifier on the machines
    run: |
      git ls-files -z machines | xargs -0 perl -0pi -e 's{\A}{// SPDX-License-Identifier: MIT\n}'
    files: machines

  - id: dependency-list
    title: List the runtime dependencies of this version
    needs: bump
    run: |
      node -e '
        const { version, dependencies } = require("./package.json");
        console.log(`# Dependencies of ${version}\n`);
        for (const [name, range] of Object.entries(dependencies)) console.log(`- ${name} ${range}`);
      ' > docs/dependencies.md
    verify: grep -q xstate docs/dependencies.md
