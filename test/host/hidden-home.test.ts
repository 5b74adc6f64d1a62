import { mkdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { runToEnd } from '../../src/process/run.ts';
import { hasSandbox } from '../../src/process/sandbox.ts';
import { scratch } from '../support/scratch.ts';
import { makeChat, makeWorld, phone } from '../support/team.ts';
import { put } from '../support/world.ts';

const IS_SANDBOXED = await hasSandbox();

const HIDDEN = [
  '.aws/credentials',
  '.npmrc',
  '.docker/config.json',
  '.claude/.credentials.json',
  '.gitconfig',
  '.unheard-of/login',
  'dotfiles/kube',
  '.local/share/keyrings/login',
  '.local/share/turnbot/config.yaml',
  '.cargo/credentials.toml',
  '.nvm/versions/node/v20/etc/npmrc',
];
const READABLE = ['notes.txt', '.texlive/article.cls', '.nvm/alias/default', '.rustup/settings.toml'];
const TOOLS = ['.nvm/versions/node/v20/bin/from-nvm', '.cargo/bin/from-cargo', '.docker/bin/from-docker'];

test.runIf(IS_SANDBOXED)(
  'runners and gates see no dot-file of the home, but their toolchains and what `reads` names',
  async () => {
    const user = scratch();
    const files = [...HIDDEN, ...READABLE, '.fonts/serif'];
    const look = `for file in ${files.join(' ')}; do grep -h '^# seen' ${user}/$file; done 2> /dev/null
    from-nvm; from-cargo; from-docker; from-pipx; echo "variable:$FAVOURITE"`;
    const world = makeWorld({
      agents: { author: { runner: 'typeset' } },
      files: { '.turnbot/gates/look': `#!/bin/sh\n${look}\nexit 1\n` },
    });
    const home = join(user, '.local/share/turnbot');
    for (const file of files) put(join(user, file), `# seen ${file}\n`);
    symlinkSync(join(user, 'dotfiles/kube'), join(user, '.kube'));
    for (const tool of [...TOOLS, '.local/share/pipx/venvs/tool/bin/from-pipx'])
      put(join(user, tool), '#!/bin/sh\necho ran $0\n');
    mkdirSync(join(user, '.local/bin'));
    // As fnm does it: the PATH leads through a link in one hidden folder to a toolchain in another.
    symlinkSync(join(user, '.nvm/versions/node/v20'), join(user, '.unheard-of/current'));
    symlinkSync(join(user, '.local/share/pipx/venvs/tool/bin/from-pipx'), join(user, '.local/bin/from-pipx'));
    put(join(home, 'shared.sh'), `${look}\n`);
    put(
      join(home, 'typeset.sh'),
      `. ${home}/shared.sh > ${user}/seen.txt
    touch "$XDG_CACHE_HOME" "$npm_config_cache" && echo One > one.md && git add -A && git commit -qm One`,
    );
    const config = {
      reads: ['~/.texlive'],
      runners: { typeset: { command: ['sh', 'typeset.sh'], reads: ['~/.fonts'] } },
    };
    put(join(home, 'config.yaml'), `# seen .local/share/turnbot/config.yaml\n${stringify(config)}`);

    const chat = await makeChat('slack');
    const bins = ['.unheard-of/current/bin', '.cargo/bin', '.docker/bin', '.local/bin'];
    const PATH = [...bins.map((bin) => join(user, bin)), process.env.PATH].join(':');
    await world.start(chat, { HOME: user, TURNBOT_HOME: home, PATH, FAVOURITE: 'blue' });
    const { command, sees } = phone(chat);
    await command('assign author Look around');
    await sees('author', /failed the gates 3 times/);

    const seenIn = (text: string) => files.filter((file) => text.includes(`# seen ${file}`));
    const [byRunner, byGate] = [readFileSync(join(user, 'seen.txt'), 'utf8'), world.file('.turnbot/orders/0/1.md')];
    expect([seenIn(byRunner), seenIn(byGate)]).toEqual([[...READABLE, '.fonts/serif'], READABLE]);
    for (const seen of [byRunner, byGate]) expect(new Set(seen.match(/from-\w+/g)).size).toBe(4);
    expect([byRunner.includes('variable:blue'), byGate.includes('variable:blue')]).toEqual([true, false]);
  },
);

test.runIf(IS_SANDBOXED && process.platform === 'linux')(
  'a credential file that is replaced or made while a confined program runs stays hidden',
  async () => {
    const user = scratch();
    put(join(user, '.git-credentials'), 'old');
    put(join(user, 'work/notes'), 'notes');
    const script = 'echo ready; until [ -e work/go ]; do sleep 0.02; done; cat .git-credentials .netrc work/notes';
    const rotate = () => {
      put(join(user, '.netrc'), 'made');
      put(join(user, 'draft'), 'new');
      renameSync(join(user, 'draft'), join(user, '.git-credentials'));
      put(join(user, 'work/go'), '');
    };
    const { stdout } = await runToEnd({
      command: ['sh', '-c', script],
      cwd: user,
      env: { PATH: process.env.PATH },
      confinement: { hidden: [join(user, '.git-credentials')], frozen: user },
      onOutput: rotate,
    });
    expect(stdout).toBe('ready\nnotes');
  },
);
