import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const watched = fileURLToPath(new URL('./watched-xstate.js', import.meta.url));

// A sample reaches no network, database or file: every package but XState is replaced.
const character = "{ id: 1, name: 'Rick', episode: ['one'] }";
const standIns = {
  axios: `export default { get: async (url) => ({ data: /,/.test(url) ? [${character}] : { ...${character}, results: Array(20).fill(${character}) } }) };`,
  cockatiel: `export const retry = () => ({ onRetry() {}, execute: (work) => work() }), handleWhen = () => {};
    export class ConstantBackoff {}`,
  readline: "export default { createInterface: () => ({ question: (_, answer) => answer('Ada'), close() {} }) };",
};
const inert = `const inert = new Proxy(function () {}, {
    get: (_, key) => (key === 'then' ? undefined : key === Symbol.toPrimitive ? () => '' : inert),
    apply: () => inert,
    construct: () => inert,
  });
  module.exports = Object.setPrototypeOf(function () { return inert; }, inert);`;

/** Bundles a sample's source as it is. Its timers and its packages are the driver's. */
export function bundle(source, outfile) {
  const setup = (plugin) => {
    plugin.onResolve({ filter: /^[^./]/ }, ({ path }) =>
      path === 'xstate' ? { path: watched, external: true } : { path, namespace: 'stand-in' },
    );
    plugin.onLoad({ filter: /./, namespace: 'stand-in' }, ({ path }) => ({ contents: standIns[path] ?? inert }));
  };
  const timers = ['setTimeout', 'setInterval', 'clearInterval'].map((name) => [name, `sampleTimers.${name}`]);
  return build({
    entryPoints: [source],
    outfile,
    bundle: true,
    format: 'esm',
    tsconfigRaw: {},
    logLevel: 'silent',
    define: Object.fromEntries(timers),
    plugins: [{ name: 'stand-ins', setup }],
  });
}
