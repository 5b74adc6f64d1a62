import { existsSync, readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { BOT_SCOPES } from '../../../src/chat/slack/manifest.ts';
import {
  checkSlackAppToken,
  checkSlackBotToken,
  diagnoseSlack,
  listSlackPeople,
  slackCreateAppLink,
  slackManifest,
} from '../../../src/chat/slack/setup.ts';
import { SPECS } from '../../support/slack/limits.ts';
import { accessTo, connected, loopback, VERBS } from './connected.ts';

const app = { slash: '/crew', verbs: VERBS };
const schema = new URL('slack-manifest/manifest.schema.1.0.0.json', SPECS);

test('the create-app link carries the manifest, with the command and the shortcuts', () => {
  const manifest = JSON.parse(new URL(slackCreateAppLink(app)).searchParams.get('manifest_json') ?? '');
  expect(manifest).toEqual(slackManifest(app));
  expect(manifest.features).toMatchObject({
    slash_commands: [{ command: '/crew' }],
    shortcuts: [{ type: 'message', name: 'Assign this' }],
  });
});

test.skipIf(!existsSync(schema))('the manifest fits Slack’s schema, with and without shortcuts', () => {
  const validate = new Ajv({ strict: false, validateFormats: false }).compile(JSON.parse(readFileSync(schema, 'utf8')));
  for (const verbs of [VERBS, []]) {
    validate(slackManifest({ slash: '/turn', verbs }));
    expect(validate.errors).toBeNull();
  }
});

test('the manual explains every scope', () => {
  const manual = readFileSync(new URL('../../../docs/slack.md', import.meta.url), 'utf8');
  expect(BOT_SCOPES.filter((scope) => !manual.includes(`\`${scope}\``))).toEqual([]);
});

test('swapped tokens and a missing scope are caught as they are pasted', async () => {
  const slack = await loopback();
  const access = accessTo(slack);
  expect(await checkSlackBotToken(access)).toMatchObject({ ok: true, detail: 'turnbot in Loopback' });
  expect(await checkSlackAppToken(access)).toMatchObject({ ok: true });
  const swapped = { ...access, botToken: access.appToken, appToken: access.botToken };
  expect(await checkSlackBotToken(swapped)).toMatchObject({ ok: false, fix: expect.stringContaining('xoxb-') });
  expect(await checkSlackAppToken(swapped)).toMatchObject({ ok: false, fix: expect.stringContaining('xapp-') });
  slack.scopes.delete('pins:write');
  expect(await checkSlackBotToken(access)).toMatchObject({ ok: false, problem: expect.stringContaining('pins:write') });
});

test('a Slack that is down is not blamed on the token', async () => {
  const slack = await loopback();
  slack.failCall('auth.test', 'server-error');
  expect(await checkSlackBotToken(accessTo(slack))).toMatchObject({ fix: expect.stringContaining('network') });
});

test('people are listed across pages, humans only and the workspace’s owner first', async () => {
  const slack = await loopback();
  slack.shortenPages(2);
  expect(await listSlackPeople(accessTo(slack))).toEqual([
    { id: slack.owner, name: 'Owner' },
    { id: slack.stranger, name: 'Stranger' },
  ]);
});

test('the diagnosis tells a usable channel from an archived, a foreign and a deleted one', async () => {
  const { slack, channel } = await connected();
  const archived = slack.createChannel('old');
  slack.archiveChannel(archived);
  const channels = [channel, archived, slack.createChannel('general'), 'C0'];
  expect(await diagnoseSlack({ ...accessTo(slack), channels })).toMatchObject([
    { check: 'Slack bot token', ok: true },
    { check: 'Slack app token', ok: true },
    { check: 'Slack scopes', ok: true },
    { ok: true, detail: '#book' },
    { ok: false, problem: '#old is archived.' },
    { ok: false, fix: 'Type /invite @turnbot in #general.' },
    { ok: false, problem: expect.stringContaining('deleted') },
  ]);
});
