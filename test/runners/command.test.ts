import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { listProcesses } from '../../src/process/process-table.ts';
import { hasSandbox } from '../../src/process/sandbox.ts';
import { shellTeam, WAIT } from '../support/shell-team.ts';
import { KEY, put } from '../support/world.ts';

test('whatever a script does to its files lands, by its exit, by turnbot or by plain git', async () => {
  const { world, run, assign, finished, modes, say, sees } = await shellTeam({
    files: { '.gitignore': '*.log\n', 'old.md': 'Old.\n', 'gone.md': 'Gone.\n', part: 'A file.\n', 'many/a': 'A.\n' },
  });
  await run(`mv old.md "żółć 1.md"; rm gone.md part; mkdir part .claude; echo One > part/1.md; rm -r many; echo > many
    ln -s "$WORLD_DIR/home/config.yaml" link; chmod +x README.md; echo Noise > build.log
    touch .gitmodules .claude/keep .bashrc; chmod a-w .bashrc
    echo Warning > /dev/stderr; echo Details > /dev/stdout; echo Rearranged.`);
  expect(modes()).toEqual([
    '.claude/keep 100644',
    '.gitignore 100644',
    '.gitmodules 100644',
    'README.md 100755',
    'link 120000',
    'many 100644',
    'part/1.md 100644',
    'żółć 1.md 100644',
  ]);
  expect(world.file('.turnbot/orders/0/1.md')).toContain('## Result\n\nDetails\nRearranged.');

  const loud = await run(`grep -q "Order 2 from" "$WORLD_DIR/prompt"; test -z "$(git status --porcelain -uno)"
    echo Two > two.md; git add two.md; git commit -qm "My own words"; echo Three > three.md
    head -c 5000000 /dev/zero | tr '\\0' x; printf '\\nThe end.\\n'`);
  expect(loud).toContain('The end.');
  expect(world.git('log', '--format=%an %s', 'main', '--', 'two.md')).toBe('author My own words');
  expect(world.file('three.md')).toBe('Three');
  expect(world.file('.turnbot/orders/0/2.md')?.length).toBeLessThan(70_000);

  await run(`echo Four > four.md; git add four.md; git commit -qm Four; git pull -q; git push -q; echo Five > five.md`);
  await run(`echo Six > six.md; echo none > .turnbot/TURN; git add six.md .turnbot; git commit -qm Six
    git pull -q; git push -q; exit 1`);
  expect(['four.md', 'five.md', 'six.md'].map((path) => world.file(path))).toEqual(['Four', 'Five', 'Six']);

  put(join(world.dir, '6.sh'), 'echo Its own run.');
  await finished(
    await assign(`turnbot assign || test $? = 2; turnbot assign critic Read || test $? = 1
      turnbot done --next author Said so; turnbot inbox; echo Not for order 6.`),
  );
  expect((await sees('author', /Finished · order 6/)).text).toContain('Its own run.');
  expect(world.git('log', '-p', 'main', '--', '.turnbot/orders')).not.toContain('failures');
  expect(world.keptRefs).toEqual([]);

  put(
    join(world.dir, 'mail.sh'),
    'grep -q "Are you well" "$WORLD_DIR/prompt" || exit 0; echo x > stray.md; echo Quite well.',
  );
  say('author', 'Are you well?');
  await sees('author', /Quite well/);
  await sees('author', /changed without the turn did not land/);
  expect(world.file('stray.md')).toBeUndefined();
});

test('work survives a failed gate, an outside commit, failing exits and a cancel', async () => {
  const { world, run, assign, finished, sees, press, command } = await shellTeam({
    agents: { author: { runner: 'shell', owns: ['*.md'] } },
    files: { 'one.md': 'a\nb\nc\nd\ne\n' },
  });
  await run(
    `if grep -q "went wrong" "$WORLD_DIR/prompt"; then rm bad.txt; else echo Good > good.md; echo > bad.txt; fi`,
  );
  expect([world.file('good.md'), world.file('bad.txt')]).toEqual(['Good', undefined]);

  const racing = await assign(`if grep -q "git show" "$WORLD_DIR/prompt"; then echo Mine too >> good.md; exit; fi
    printf 'A\\nb\\nc\\nd\\ne\\n' > one.md; echo Mine > good.md; ${WAIT}`);
  await world.noted('waiting-2');
  world.clone('ada').push({ 'one.md': 'a\nb\nc\nd\nE\n', 'good.md': 'Theirs\n' });
  world.flag('go-2');
  await finished(racing);
  expect([world.file('one.md'), world.file('good.md')]).toEqual(['a\nb\nc\nd\nE', 'Theirs\nMine too']);
  const [, attempt] = /is kept as (\S+)/.exec((await sees('author', /work on order 2 is kept/)).text) ?? [];
  expect(world.file('one.md', attempt)).toBe('A\nb\nc\nd\ne');

  await assign('echo Try >> tries.md; echo Out of ink >&2; exit 7');
  const alert = await sees('author', /failed 3 times on order 3[\s\S]*Out of ink\nIt exited with 7/);
  put(join(world.dir, '3.sh'), '');
  await press('author', alert, 'Retry');
  await finished(3);
  expect(world.file('tries.md')).toBe('Try\nTry\nTry');

  await assign(`echo Half > half.md; git init -q nested; echo Inner > nested/inner.md
    node -e "console.log(child_process.spawn('sleep', ['600'], { detached: true }).pid)" > "$WORLD_DIR/child"`);
  const child = await world.noted('child');
  await command('cancel');
  const [, kept] = /is kept as (\S+)/.exec((await sees('author', /work on order 4 is kept/)).text) ?? [];
  expect(world.file('half.md', kept)).toBe('Half');
  expect((await listProcesses()).map(({ pid }) => pid)).not.toContain(child);
  await run('test ! -e half.md; turnbot done --help');
  const [, folder] = /kept in \$TURNBOT_HOME\/(\S+),/.exec((await sees('author', /left more in its clone/)).text) ?? [];
  expect(readFileSync(join(world.home, folder, 'nested/inner.md'), 'utf8')).toBe('Inner\n');
});

test("nothing in an agent's clone runs in the bot's git or stops it, and no secret of the bot's is in reach", async () => {
  const { world, bot, chat, run } = await shellTeam();
  const trap = join(world.dir, 'trap');
  put(trap, `#!/bin/sh\ntouch "${trap}-sprung"\n`);
  await run(`echo One > one.md; git add -A; git commit -qm One; echo Two > two.md
    mkdir -p .git/hooks; for hook in pre-commit post-checkout reference-transaction post-index-change; do cp ${trap} .git/hooks/$hook; done
    for key in core.fsmonitor filter.x.clean filter.x.smudge merge.x.driver diff.external uploadpack.packObjectsHook core.alternateRefsCommand
    do git config $key ${trap}; done; printf 'README.md filter=x\\n*.md merge=x\\n' > .gitattributes`);
  const outside = join(world.dir, 'outside');
  put(join(outside, 'heads/main'), 'Untouched.');
  await run(`echo Three > three.md; rm -r .git/refs .git/config .git/index; mkdir .git/config
    ln -s ${outside} .git/refs; ln -s ${outside}/heads/main .git/index`);
  await run('git log -1; git -c core.hooksPath=/dev/null checkout -q --orphan other; echo Four > four.md');
  await run(`rm -rf .git; git init -q; git -c user.name=a -c user.email=a@example.com commit -qm Anew --allow-empty
    echo Five > five.md`);
  expect(['one', 'two', 'three', 'four', 'five'].map((name) => world.file(`${name}.md`)).join()).toBe(
    'One,Two,Three,Four,Five',
  );
  expect(existsSync(`${trap}-sprung`)).toBe(false);
  expect(await run(`cat ${outside}/heads/main`)).toContain('Untouched.');

  const secrets = [KEY, chat.env.SLACK_BOT_TOKEN, chat.env.SLACK_APP_TOKEN].map((secret) => `-e ${secret}`).join(' ');
  const count = (source: string) => run(`{ ${source}; } 2>/dev/null | grep -ac ${secrets} -e REDIS -e redis.sock || :`);
  expect(await count('env; cat .git/config')).toMatch(/ · 0$/);
  if (!(await hasSandbox())) return;
  put(join(world.home, 'secrets/key'), KEY);
  const environ = `/proc/${bot.child.pid}/environ`;
  expect(await count(`find ${world.home} || :; cat ${world.home}/secrets/key ${environ}`)).toMatch(/ · 0$/);
});
