#!/usr/bin/env node
const { existsSync, readFileSync } = require('node:fs');
const { Script } = require('node:vm');

// The binary. It loads the bundles beside it with what V8 compiled of them at build time, since parsing them would
// take as long as Node takes to start. That code suits only the Node and the kind of machine that built it.

const loaded = new Map();

function load(name) {
  if (!name.startsWith('./')) return require(name);
  if (!loaded.has(name)) {
    const filename = `${__dirname}/${name}`;
    const module = { exports: {} };
    const code = `${filename}.${process.platform}-${process.arch}-${process.version}`;
    const cachedData = existsSync(code) ? readFileSync(code) : undefined;
    const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData });
    script.runInThisContext()(module, module.exports, load, __dirname);
    loaded.set(name, module.exports);
  }
  return loaded.get(name);
}

load('./main.js');
