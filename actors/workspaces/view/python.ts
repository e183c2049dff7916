import { mkdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { replaceFile, statIfThere, textIfThere } from '../../files.js';
import { remembered } from '../../git/remembered.js';
import { ownFolderOf, type Worktree } from '../record.js';
import type { Checkout } from './checkouts.js';

// An editable install is a `.pth` file or an import hook, in any of the user's environments. Python runs a
// `sitecustomize` module after it has read those, so this one covers them all without ashore looking for any.
const hook = `import json, os, sys

here = os.path.dirname(__file__)
with open(os.path.join(here, "places.json"), encoding="utf-8") as places:
    workspace, checkouts = json.load(places)
checkouts = sorted(((each["root"], set(each["untracked"])) for each in checkouts), key=lambda each: -len(each[0]))
reached = {}

def twin_of(path):
    # In a view of the checkout, the file itself is a link to its twin.
    for real in os.path.realpath(path), os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path)):
        for root, untracked in checkouts:
            parts = os.path.relpath(real, root).split(os.sep)
            if parts[0] == "..":
                continue
            if any("/".join(parts[: count + 1]) in untracked for count in range(len(parts))):
                return None
            reached[root] = True
            return os.path.normpath(os.path.join(workspace, *parts))

def with_twins(paths):
    return [each for path in paths for each in (twin_of(path), path) if each is not None]

class Redirect:
    def find_spec(self, name, path=None, target=None):
        from importlib.util import spec_from_file_location
        finders = [each for each in sys.meta_path if each is not self and hasattr(each, "find_spec")]
        spec = next(filter(None, (each.find_spec(name, path, target) for each in finders)), None)
        twin = spec and spec.has_location and twin_of(spec.origin)
        if twin and not os.path.exists(twin):
            raise ModuleNotFoundError("No module named %r: only your checkout has it" % name, name=name)
        spec = spec_from_file_location(name, twin) if twin else spec
        # A package keeps the checkout's folder too, where an install may have put untracked files such as _version.py.
        folders = spec and spec.has_location and spec.submodule_search_locations
        if folders and folders[0].startswith(workspace + os.sep):
            folders.extend(root + folders[0][len(workspace) :] for root in reached)
        return spec

def leads_back():
    hooked = any("editable" in name.lower() for name in sys.modules)
    return hooked or any(twin_of(path) for path in sys.path)

sys.path[:] = [path for path in sys.path if path != here]
if sys.version_info[0] > 2 and leads_back():
    import importlib.util
    sys.path[:] = with_twins(sys.path)
    sys.meta_path.insert(0, Redirect())

# The system may have a module of this name too.
own = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = own
`;

export const hasPython = remembered(
  ({ repository }) => statIfThere(join(repository.commonDir, 'index'))?.mtimeMs,
  async (git) => (await git.text(['ls-files', '--', '*.py'])) !== '',
);

/** Returns the variable that makes Python import from the workspace whatever it would import from a checkout. */
export function redirectPython(worktree: Worktree, checkouts: Checkout[], pythonPath: string | undefined) {
  const folder = join(ownFolderOf(worktree), 'python');
  const files = { 'sitecustomize.py': hook, 'places.json': JSON.stringify([worktree.path, checkouts]) };
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(files))
    if (textIfThere(join(folder, name)) !== text) replaceFile(join(folder, name), text);
  return { PYTHONPATH: [folder, pythonPath].filter(Boolean).join(delimiter) };
}
