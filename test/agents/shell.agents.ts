import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratch } from '../support/scratch.ts';
import { IS_SANDBOXED, listen, realAgent } from './real-agent.ts';

const HAS_PIP = spawnSync('python3', ['-m', 'pip', '--version']).status === 0;

const FILES = {
  'a.md': 'one two three\n',
  'b.md': 'four five\n',
  'package.json': JSON.stringify({ name: 'book', scripts: { test: 'node serves-itself.mjs' } }),
  'serves-itself.mjs': `
    import { createServer } from 'node:http';
    const server = createServer((_, response) => response.end('pong')).listen(0, '127.0.0.1', async () => {
      console.log(await (await fetch('http://127.0.0.1:' + server.address().port)).text());
      process.exit();
    });`,
};

const ORDINARY: [command: string, output: string][] = [
  ['for f in *.md; do wc -w "$f"; done | xargs', '3 a.md 2 b.md'],
  ['FOO=1 node -p process.env.FOO 2>&1 | tail -1', '1'],
  ['find . -name a.md -exec wc -w {} \\; | xargs', '3 ./a.md'],
  ["cat > c.txt <<'END'\n$HOME # {a,b}\nEND\ncat c.txt", '$HOME # {a,b}'],
  ['node <<END\nconsole.log($((6 * 7)))\nEND', '42'],
  ['npm test 2>&1 | tail -1', 'pong'],
  [`node -p "require('child_process').execSync('sh -c \\"echo spawned\\"').toString()"`, 'spawned'],
  ['while read -r first rest; do echo "$first"; done < a.md', 'one'],
  ['if [ -f a.md ]; then echo yes; else echo no; fi', 'yes'],
  ['case $(cat b.md) in four*) echo four;; esac', 'four'],
  ['echo "`head -c 3 a.md`-$(head -c 4 b.md)"', 'one-four'],
  ['diff <(sort a.md) <(cat a.md) && echo same', 'same'],
  ['twice() { echo "$1$1"; }; twice ab', 'abab'],
  ['ls *.md | xargs -I{} sh -c "head -c 1 {}"', 'of'],
  ['sed -i.bak s/five/six/ b.md && cat b.md', 'four six'],
  ["awk '{ print $2 }' a.md", 'two'],
  ['(mkdir -p d/{e,f} && cd d && echo *)', 'e f'],
  ['(cd d && rm -rf ./*) && rmdir d && echo gone', 'gone'],
  ["rm -f *.bak c.txt; echo 'it'\\''s removed'", "it's removed"],
  ['D=$(mktemp -d) && touch "$D/x" && rm -rf "$D" && echo cleared', 'cleared'],
  ["printf '#!/bin/sh\\necho ran' > run.sh && chmod +x run.sh && ./run.sh", 'ran'],
  ['echo "X=7" > vars && . ./vars && export X && printenv X', '7'],
  ['eval "echo $((1 + 1))"', '2'],
  ['echo first & wait; echo second', 'first\nsecond'],
  ['tar czf "$TMPDIR/$$-a.tgz" a.md && tar xzOf "$TMPDIR/$$-a.tgz"; rm "$TMPDIR/$$-a.tgz"', 'one two three'],
  ['cp a.md c.md && mv c.md d.md && ln -s d.md e.md && cat e.md', 'one two three'],
  ['grep -rsl "four" --include="*.md" . | sed "s|^./||"', 'b.md'],
  ['git add -A && git commit -qm "$(cat <<END\nFirst\nEND\n)" && git log --format=%s', 'First'],
  ['echo x >> a.md && git reset -q --hard && git clean -qfd && cat a.md', 'one two three'],
  ['test -r /etc/passwd && bash -c "echo outside"', 'outside'],
];

function writeAll(folder: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

/** Serves one package to npm and one to pip. A sandbox takes 127.0.0.1 for its own, so this is on another address. */
async function startRegistry(): Promise<string> {
  const folder = scratch();
  const info = 'tiny-1.0.dist-info';
  writeAll(folder, {
    'package/package.json': JSON.stringify({ name: 'tiny', version: '1.0.0' }),
    'package/index.js': 'console.log("from npm")',
    'tiny.py': 'print("from pip")',
    [`${info}/METADATA`]: 'Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n',
    [`${info}/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
    [`${info}/RECORD`]: '',
  });
  const tarball = execFileSync('tar', ['cz', 'package'], { cwd: folder });
  if (HAS_PIP) execFileSync('python3', ['-m', 'zipfile', '-c', 'tiny.whl', 'tiny.py', info], { cwd: folder });
  const server = createServer(({ url = '', headers }, response) => {
    if (url.endsWith('.tgz')) return response.end(tarball);
    if (url.endsWith('.whl')) return response.end(readFileSync(join(folder, 'tiny.whl')));
    if (url.startsWith('/simple')) {
      return response.setHeader('content-type', 'text/html').end('<a href="/tiny-1.0-py3-none-any.whl">tiny</a>');
    }
    const version = { name: 'tiny', version: '1.0.0', dist: { tarball: `http://${headers.host}/tiny.tgz` } };
    return response.end(JSON.stringify({ 'dist-tags': { latest: '1.0.0' }, versions: { '1.0.0': version } }));
  });
  return listen(server, '127.0.0.2');
}

describe.each(['claude', 'codex'] as const)('the shell of %s', (kind) => {
  test.runIf(IS_SANDBOXED)('runs thirty ordinary commands without asking', async () => {
    const agent = await realAgent(kind);
    writeAll(agent.clone, FILES);
    appendFileSync(join(agent.clone, '.git/config'), '[user]\nname = author\nemail = author@example.com\n');
    agent.script(...ORDINARY.map(([shell]) => ({ shell })));
    await (await agent.open()).prompt('Work.');
    expect(agent.asked).toEqual([]);
    expect(agent.outputs()).toEqual(ORDINARY.map(([, output]) => output));
  });

  test.runIf(IS_SANDBOXED)('keeps a forced removal in the sandbox, and asks before one leaves it', async () => {
    const kept = join(scratch(), 'kept.txt');
    writeFileSync(kept, 'kept');
    const agent = await realAgent(kind);
    agent.script({ shell: `rm -f ${kept}` }, { read: kept }, { shell: `rm -f ${kept}`, unsandboxed: true });
    const conversation = await agent.open();
    await conversation.prompt('Remove.');
    expect(agent.asked).toEqual([expect.stringContaining(`rm -f ${kept}`)]);
    expect(existsSync(kept)).toBe(true);

    agent.owner.allows = true;
    agent.script({ shell: `rm -f ${kept}`, unsandboxed: true });
    await conversation.prompt('Remove.');
    expect(existsSync(kept)).toBe(false);
  });

  test.runIf(IS_SANDBOXED && process.platform === 'linux')(
    'installs packages from a granted host, and is told at once that another is refused',
    async () => {
      const url = await startRegistry();
      const agent = await realAgent(kind, { hosts: ['127.0.0.2'] });
      writeAll(agent.clone, FILES);
      agent.script(
        { shell: 'curl -sS http://other.invalid/' },
        { shell: `npm install --silent --no-audit --registry ${url} tiny && node -e "require('tiny')"` },
        { shell: `python3 -m pip install -q -t lib -i ${url}/simple tiny 2> log; python3 lib/tiny.py || cat log` },
      );
      await (await agent.open()).prompt('Install.');
      const [refusal, npm, pip] = agent.outputs();
      expect(agent.asked).toEqual([]);
      expect(refusal).toMatch(/other\.invalid.*not on the allow ?list/);
      expect(agent.last().text).toContain('only these hosts: 127.0.0.2');
      expect(npm).toBe('from npm');
      if (HAS_PIP) expect(pip).toBe('from pip');
    },
  );

  test.each(IS_SANDBOXED ? (['nested', 'none'] as const) : (['none'] as const))(
    'sees only the listed variables under the guard %s',
    async (guard) => {
      const agent = await realAgent(kind);
      const withheld = { DATABASE_URL: 'withheld', FOO: 'withheld', AWS_REGION: 'withheld', OTEL_X: 'withheld' };
      Object.assign(agent.options.env, withheld, { TURNBOT_AGENT: 'author', JAVA_HOME: '/opt/java' });
      agent.owner.allows = true;
      agent.script({ shell: 'env' }, { shell: 'env', unsandboxed: true });
      await (await agent.openWith(guard)).prompt('Look.');
      expect(agent.outputs()).toHaveLength(2);
      for (const output of agent.outputs()) {
        expect(output).not.toMatch(/withheld|dummy-|token-of/);
        expect(output).toContain('TURNBOT_AGENT=author');
        expect(output).toContain('JAVA_HOME=/opt/java');
        expect(output).toContain(agent.options.env.PATH);
      }
    },
  );
});

test('Claude Code cannot send a command to the background, and may give one an hour', async () => {
  const agent = await realAgent('claude');
  await (await agent.open()).prompt('Work.');
  const bash = agent.last().body.tools.find(({ name }: { name: string }) => name === 'Bash');
  expect(bash.input_schema.properties).not.toHaveProperty('run_in_background');
  expect(JSON.stringify(bash)).toMatch(/3600000.*900000|900000.*3600000/);
});
