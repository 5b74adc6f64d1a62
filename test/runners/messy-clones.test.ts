import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { shellTeam, WAIT } from '../support/shell-team.ts';
import { runningTeam } from '../support/team.ts';
import { acpScript, promptsOf } from './acp-team.ts';

/** The script makes a mess in its first run, and mends it once its prompt holds `finding`. */
const mended = (mess: string, finding: string, mend: string) =>
  `if grep -q -e '${finding}' "$WORLD_DIR/prompt"; then ${mend}; else ${mess}; fi`;
const commit = (file: string, text: string) => `echo ${text} > ${file}; git add -A; git commit -qm ${text}`;

test('an unfinished rebase, a stash, another branch and conflict markers each stop done, and say what to do', async () => {
  const { world, assign, finished, run } = await shellTeam({ files: { 'a.md': 'Old\n' } });
  const rebasing = await assign(
    mended(
      `${commit('a.md', 'First')}; ${commit('b.md', 'Second')}; ${WAIT}; git pull -q || :`,
      'git rebase --continue',
      'echo Both > a.md; git add a.md; GIT_EDITOR=: git rebase --continue',
    ),
  );
  await world.noted('waiting-1');
  world.clone('Bob').push({ 'a.md': 'His\n' });
  world.flag('go-1');
  await finished(rebasing);
  expect([world.file('a.md'), world.file('b.md')]).toEqual(['Both', 'Second']);

  await run(mended('echo Hidden > c.md; git stash -qu', 'git stash pop', 'git stash pop -q'));
  await run(
    mended(
      `git switch -qc side; ${commit('d.md', 'Aside')}; git switch -q main`,
      'git merge side',
      'git merge -q side',
    ),
  );
  const markers = "printf '<<<<<<< HEAD\\nx\\n=======\\ny\\n>>>>>>> z\\n' > e.md; git add -A; git commit -qm Merged";
  await run(mended(markers, 'e.md:1: it holds conflict markers', 'echo Settled > e.md'));
  expect(['c.md', 'd.md', 'e.md'].map((path) => world.file(path))).toEqual(['Hidden', 'Aside', 'Settled']);
  expect(world.git('log', '-p', 'main', '--', '*.md', ':!.turnbot')).not.toContain('<<<<<<<');
  expect(await run('git branch --format="%(refname)"; git stash list')).toMatch(/ · refs\/heads\/main$/);
});

test('whatever is left in the clone of a cancelled order is kept, and that is said', async () => {
  const { world, assign, command, run, matching } = await shellTeam({ files: { 'a.md': 'Old\n' } });
  await assign(`echo One > s1.md; git stash -qu; echo Two > s2.md; git stash -qu
    git switch -qc side; ${commit('side.md', 'Aside')}; git switch -q --detach main; ${commit('loose.md', 'Loose')}; git switch -q main
    ${commit('a.md', 'First')}; ${commit('b.md', 'Second')}; ${WAIT}; git pull -q || :
    echo true > "$WORLD_DIR/conflicted"; sleep 600`);
  await world.noted('waiting-1');
  world.clone('Bob').push({ 'a.md': 'His\n' });
  world.flag('go-1');
  await world.noted('conflicted');
  await command('cancel');
  await run('test ! -e b.md; test -z "$(git status --porcelain; git stash list)"');

  const keptFiles = world.git('log', '--format=', '--name-only', '--glob=refs/turnbot/kept', '^main').split('\n');
  expect(keptFiles).toEqual(expect.arrayContaining(['s1.md', 's2.md', 'side.md', 'loose.md', 'a.md', 'b.md']));
  const told = matching('author', /is kept as/).map(({ text }) => /refs\S+/.exec(text)[0]);
  expect(told.sort()).toEqual(world.keptRefs);
  expect((await command('show 1')).text).toMatch(/First[\s\S]*Second/);
  expect(world.file('a.md')).toBe('His');
});

test('reading a submodule is fine, and a change inside one stops done and is kept', async () => {
  const { world, run, assign, sees, command } = await shellTeam();
  const library = join(world.dir, 'library.git');
  world.found(library, { agents: {}, files: { 'lib.js': 'old\n' } });
  const bob = world.clone('Bob');
  bob.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', library, 'lib');
  bob.git('commit', '-qm', 'Add the library');
  bob.git('push', '-q');
  const pinned = world.git('rev-parse', 'main:lib');
  await command('wake');

  const update = 'git -c protocol.file.allow=always submodule update -q --init';
  await run(mended('echo New > lib/new.js', 'lib: it is a submodule', 'rm lib/new.js'));
  await run(`${update}; cp lib/lib.js copy.js`);
  await assign(`test -e lib/new.js && exit; ${update}; cd lib; echo New > new.js; git add -A
    git -c user.name=a -c user.email=a@example.com commit -qm New; cd ..; git commit -qam Bump`);
  await sees('author', /failed the gates 3 times[\s\S]*lib: it is a submodule/);
  await command('cancel');
  await run('test ! -e lib/new.js');
  const [, folder] = /kept in \$TURNBOT_HOME\/(\S+),/.exec((await sees('author', /left more in its clone/)).text);
  expect(readFileSync(join(world.home, folder, 'lib/new.js'), 'utf8')).toBe('New\n');
  expect([world.git('rev-parse', 'main:lib'), world.file('copy.js')]).toEqual([pinned, 'old']);
});

test('files are stored as git add stores them, and one that git could not check out or would filter is a finding', async () => {
  const attributes =
    '* text=auto\n*.bat eol=crlf\n*.raw -text\n*.ps1 working-tree-encoding=UTF-16LE\nsecret/** filter=crypt\n';
  const { world, run, assign, sees, command } = await shellTeam({
    files: { '.gitattributes': attributes, 'run.bat': 'a\nb\n' },
  });
  await run(
    `grep -q "$(printf '\\r')" run.bat; printf 'c\\r\\n' | tee -a run.bat a.md a.raw; printf 'h\\0i\\0' > a.ps1`,
  );
  const sizes = ['run.bat', 'a.md', 'a.raw', 'a.ps1'].map((path) => world.git('cat-file', '-s', `main:${path}`));
  expect(sizes).toEqual(['6', '2', '3', '2']);

  for (const name of ['git~1', '.GIT', '.git.']) {
    await run(mended(`mkdir -p 'x/${name}'; echo Head > 'x/${name}/HEAD'`, 'Rename it', 'rm -r x'));
  }
  expect(world.git('fsck', '--strict', '--no-dangling', 'main')).toBe('');

  const order = await assign('mkdir -p secret; echo Plain words > secret/key; git add -A; git commit -qm Key || :');
  const alert = await sees(
    'author',
    new RegExp(`order ${order} has failed the gates 3 times[\\s\\S]*the filter "crypt"`),
  );
  expect(alert.buttons).not.toContain('Accept');
  expect((await command(`order accept ${order}`)).text).toContain('secret/key cannot be stored as it is');
  expect(world.git('log', '--all', '--format=%s', '--', 'secret')).toBe('');
  const told = await sees('author', new RegExp(`work on order ${order} is kept in`));
  const [, folder] = /\$TURNBOT_HOME\/(\S+),/.exec(told.text);
  expect(readFileSync(join(world.home, folder, 'files/secret/key'), 'utf8')).toBe('Plain words\n');
});

test('a conflict goes back to the same conversation, with both versions in its files, and is no failure', async () => {
  const { world, command, sees, matching } = await runningTeam({
    agents: { author: { runner: 'model' } },
    files: { 'a.md': 'Old\n' },
    acp: {
      model: acpScript(`write('a.md', 'Mine\\n'); write('b.md', 'New\\n'); note('waiting'); await flag('go');
        const first = (await done()).text;
        note('seen', { first, text: readFileSync('a.md', 'utf8'), his: readFileSync('his.md', 'utf8') });
        write('a.md', 'Both\\n');
        await done();`),
    },
  });
  await command('assign author Write');
  await world.noted('waiting');
  world.clone('Bob').push({ 'a.md': 'His\n', 'his.md': 'More\n' });
  world.flag('go');
  await sees(undefined, /Done · order 1/);
  expect(await world.noted('seen')).toEqual({
    first: expect.stringMatching(/a.md: it conflicts with[\s\S]*Your clone is now on the newest version/),
    text: expect.stringMatching(/^<{7} .*\nHis\n={7}\nMine\n>{7} .*\n$/),
    his: 'More\n',
  });
  expect([world.file('a.md'), world.file('b.md'), promptsOf(world).length]).toEqual(['Both', 'New', 1]);
  expect(matching('author', /Someone else changed a.md during order 1/)).toHaveLength(1);
  expect(world.file('.turnbot/orders/0/1.md')).not.toContain('failures');
});

test('Accept lands conflict markers only when the owner says that they are meant', async () => {
  const { world, assign, sees, press, command } = await shellTeam();
  await assign("printf '<<<<<<< HEAD\\nx\\n=======\\ny\\n>>>>>>> z\\n' > about-git.md");
  const alert = await sees('author', /failed the gates 3 times/);
  expect((await press('author', alert, 'Accept')).text).toContain('order accept 1 --markers');
  expect(world.file('about-git.md')).toBeUndefined();
  await command('order accept 1 --markers');
  expect(world.file('about-git.md')).toContain('<<<<<<<');
});
