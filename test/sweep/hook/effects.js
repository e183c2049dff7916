import { AsyncLocalStorage } from 'node:async_hooks';
import childProcess from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { basename } from 'node:path';

// Wraps all that Node offers for changing a file or starting a process, so that no effect has to be declared.

const changesFiles =
  /^(appendFile|chmod|copyFile|cp|f?truncate|link|mkdir|mkdtemp|open|rename|rm|rmdir|symlink|unlink|utimes|write|writeFile|writev)(Sync)?$/;
const namesTargetSecond = /^(copyFile|cp|link|rename|symlink)$/;

/** A kill around one of these leaves the same files as one at the next effect. Any other git command is an effect. */
const onlyReads =
  /^(cat-file|check-ignore|check-ref-format|config|diff|diff-tree|for-each-ref|log|ls-files|ls-remote|ls-tree|merge-base|rev-list|rev-parse|show|status|var|version|worktree list)$/;

const writesToForge = /^(create|close|merge|--method=(POST|PATCH))$/;

const nested = new AsyncLocalStorage();
const paths = new Map();

/** Runs the hook's own file operations, and those that Node makes one call out of, unseen. */
export const unseen = (act) => nested.run(true, act);

function changesNothing(verb, path, flags = 'r') {
  if (verb === 'open')
    return typeof flags === 'number' ? !(flags & (fs.constants.O_WRONLY | fs.constants.O_RDWR)) : flags === 'r';
  if (verb === 'mkdir') return fs.existsSync(path);
  return /^(rm|rmdir|unlink)$/.test(verb) && !fs.lstatSync(path, { throwIfNoEntry: false });
}

/** Calls the function, and `then` with its result, whichever of Node's three styles it has. */
function follow(original, self, args, then) {
  const callback = args.at(-1);
  if (typeof callback === 'function') {
    return original.call(self, ...args.slice(0, -1), (error, value, ...rest) => {
      nested.run(false, () => {
        if (!error) then(value);
        callback(error, value, ...rest);
      });
    });
  }
  const result = original.apply(self, args);
  const passOn = (value) => {
    then(value);
    return value;
  };
  return result instanceof Promise ? result.then(passOn) : passOn(result);
}

function wrap(owner, name, wrapper) {
  const original = owner[name];
  owner[name] = Object.assign(function (...args) {
    return nested.getStore() ? original.apply(this, args) : wrapper(original, this, args);
  }, original);
}

function watchFiles(owner, observer, isHandle = false) {
  for (const name of Object.getOwnPropertyNames(owner)) {
    const verb = changesFiles.exec(name)?.[1];
    if (!verb) continue;
    wrap(owner, name, (original, self, args) => {
      const [target, content] = isHandle ? [self.fd, args[0]] : args.slice(Number(namesTargetSecond.test(verb)));
      const path = typeof target === 'number' ? paths.get(target) : String(target.fd ? paths.get(target.fd) : target);
      if (path === undefined || changesNothing(verb, path, content)) return original.apply(self, args);
      const ended = observer.file(verb, path, content);
      return unseen(() =>
        follow(original, self, args, (result) => {
          if (verb === 'open') paths.set(result.fd ?? result, path);
          ended();
        }),
      );
    });
  }
}

function commandOf(file, args = []) {
  const words = args.filter((word, index) => !word.startsWith('-') && !word.includes('=') && args[index - 1] !== '-C');
  if (file === 'gh') return args.some((word) => writesToForge.test(word)) ? 'gh' : undefined;
  if (basename(file) !== 'git') return basename(file === process.execPath ? words[0] : file);
  const command = /^(worktree|submodule|lfs)$/.test(words[0]) ? words.slice(0, 2).join(' ') : (words[0] ?? 'version');
  return onlyReads.test(command) ? undefined : `git ${command}`;
}

/** Each line that one of the engine's shells is given is a process. It has ended when the shell prints its mark. */
function watchShell(shell, result, observer) {
  const write = shell.stdin.write.bind(shell.stdin);
  shell.stdin.write = (line) => {
    const [file, ...args] = line
      .slice(line.lastIndexOf(" 'git' "), line.lastIndexOf('; else '))
      .split("'")
      .filter((_, index) => index % 2);
    const command = commandOf(file, args);
    if (!command) return write(line);
    const { started, ended } = observer.process(command);
    const mark = /printf ([\w-]+); cd/.exec(line)[1];
    const listen = (chunk) => {
      if (!chunk.includes(mark)) return;
      shell.stderr.off('data', listen);
      ended();
    };
    shell.stderr.prependListener('data', listen);
    const written = write(line);
    started({ kill: (signal) => process.kill(-shell.pid, signal) });
    return written;
  };
  return result;
}

/**
 * The observer is called before each effect. `file` and `syncing` give what to call after it, and `process` what to
 * call once the child has `started` and once it has `ended`.
 */
export async function watchEffects(observer) {
  const handle = await fs.promises.open(process.execPath);
  watchFiles(Object.getPrototypeOf(handle), observer, true);
  await handle.close();
  watchFiles(fs, observer);
  watchFiles(fs.promises, observer);
  for (const name of ['fsync', 'fsyncSync', 'fdatasync', 'fdatasyncSync'])
    wrap(fs, name, (original, self, args) => follow(original, self, args, observer.syncing(paths.get(args[0]))));

  wrap(childProcess.ChildProcess.prototype, 'spawn', (original, child, [options]) => {
    if (options.args.join(' ') === '/bin/sh -s') return watchShell(child, original.call(child, options), observer);
    const command = commandOf(options.file, options.args.slice(1));
    if (!command) return original.call(child, options);
    const { started, ended } = observer.process(command);
    const result = original.call(child.once('exit', ended), options);
    if (child.pid) started(child);
    return result;
  });
  for (const name of ['spawnSync', 'execFileSync', 'execSync']) {
    wrap(childProcess, name, (original, self, args) => {
      const command = commandOf(args[0], Array.isArray(args[1]) ? args[1] : []);
      return unseen(() => follow(original, self, args, command ? observer.process(command).ended : () => {}));
    });
  }
  syncBuiltinESMExports();
}
