import { expect, test } from 'vitest';
import { chatFor, connected } from './connected.ts';

test('a wrong token names its variable and where to find the right one', async () => {
  const { slack, listener } = await connected();
  await expect(chatFor(slack, { botToken: 'xoxb-wrong' }).connect(listener)).rejects.toThrow(
    /SLACK_BOT_TOKEN \(invalid_auth\).*OAuth & Permissions/,
  );
  await expect(chatFor(slack, { appToken: 'xapp-wrong' }).connect(listener)).rejects.toThrow(
    /SLACK_APP_TOKEN \(invalid_auth\).*connections:write/,
  );
  expect(slack.connections()).toBe(1);
});

test('reconnecting outlasts a server error and a refused token', async () => {
  const { slack, channel, states, problems, heard } = await connected();
  slack.failCall('apps.connections.open', 'server-error');
  slack.failCall('apps.connections.open', 'invalid_auth');
  slack.dropSockets();
  await expect.poll(() => states).toEqual([true, false, true]);
  expect(problems).toEqual(['Could not reconnect to Slack yet', expect.stringContaining('SLACK_APP_TOKEN')]);
  slack.say(channel, 'back');
  await expect.poll(() => heard).toMatchObject([{ text: 'back' }]);
});

test('a socket that stays open but answers no ping is replaced', async () => {
  const { slack, states } = await connected({ pingTimeoutMs: 300 });
  slack.deafenSockets();
  // A busy machine can miss so short a time-out again.
  await expect.poll(() => states.slice(0, 3)).toEqual([true, false, true]);
  await expect.poll(() => slack.connections()).toBe(1);
});

test('a request to refresh opens a new socket and reports the gap', async () => {
  const { slack, states } = await connected();
  slack.refreshSockets();
  await expect.poll(() => states).toEqual([true, false, true]);
});

test('closing while the socket is down or still opening leaves none open', async () => {
  const { slack, chat, listener, states } = await connected();
  await new Promise<void>((resolve) => {
    listener.connection = (isUp) => {
      states.push(isUp);
      if (!isUp) resolve(chat.close());
    };
    slack.dropSockets();
  });
  await Promise.all([chat.connect(listener), chat.close()]);
  await expect.poll(() => slack.connections()).toBe(0);
  await chat.connect(listener);
  expect(states).toEqual([true, false, true]);
  expect(slack.calls.get('apps.connections.open')).toBe(2);
});
