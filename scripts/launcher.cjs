#!/usr/bin/env node
// The `turnbot` command. A verb is over in a moment, and most of that moment would go to loading and compiling code,
// so verbs run from one file that the build has compiled ahead. The build fills in MACHINE_COMMANDS.
const { existsSync, readFileSync } = require('node:fs');
const { join } = require('node:path');
const { Script } = require('node:vm');

// The verbs' file requires ES modules, which Node 21 and 22 before 22.12 cannot do.
if (MACHINE_COMMANDS.includes(process.argv[2]) || !process.features.require_module) {
  import('./main.mjs');
} else {
  const filename = join(__dirname, 'verbs.cjs');
  // Compiled code fits only the Node that made it. Another one compiles as usual.
  const compiled = join(__dirname, `verbs-${process.version}-${process.platform}-${process.arch}.bin`);
  const cachedData = existsSync(compiled) ? readFileSync(compiled) : undefined;
  new Script(readFileSync(filename, 'utf8'), { filename, cachedData }).runInThisContext()(require, __filename);
}
