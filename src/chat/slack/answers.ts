import type { WebClient } from '@slack/web-api';
import { type Card, note } from '../../views/card.ts';
import type { Invocation, Listener, Log } from '../port.ts';
import { CALL_TIMEOUT_MS } from './api.ts';
import type { Files } from './files.ts';
import { renderForm } from './forms.ts';
import { type Rendered, renderPost } from './render.ts';
import { escapeText } from './to-mrkdwn.ts';

const RESPONSE_URL_USES = 5;

export interface AnswerParts {
  client: WebClient;
  files: Files;
  log: Log;
}

/** Files cannot be private to one person, so they go to the channel, and the card says when they could not. */
async function shareFiles({ files, log }: AnswerParts, { channel, user }: Invocation, card: Card): Promise<Card> {
  try {
    await files.upload(channel, card.files ?? [], `Asked for by ${escapeText(user.name)}`);
    return card;
  } catch (error) {
    log('Could not upload the files of an answer to Slack', error);
    return {
      ...card,
      lines: [...card.lines, ['I could not attach the file. Ask again in one of the team’s channels.']],
    };
  }
}

/** Bolt's `respond` has no time-out, and a form's submission comes without one. */
async function respond(responseUrl: string, message: Rendered): Promise<void> {
  const response = await fetch(responseUrl, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ ...message, response_type: 'ephemeral', replace_original: false }),
    signal: AbortSignal.timeout(CALL_TIMEOUT_MS),
  });
  const body = await response.text();
  if (!response.ok) throw new Error(`Slack answered ${response.status}: ${body}`);
}

/** A response address also reaches channels that the bot is not in, but it lasts only 30 minutes. */
async function show(parts: AnswerParts, invocation: Invocation, card: Card, responseUrl?: string): Promise<void> {
  const message = renderPost(await shareFiles(parts, invocation, card));
  if (responseUrl) {
    try {
      return await respond(responseUrl, message);
    } catch (error) {
      parts.log('Could not answer through Slack’s response address', error);
    }
  }
  await parts.client.chat.postEphemeral({ ...message, channel: invocation.channel, user: invocation.user.id });
}

/** An invocation's id is its trigger id, which is also what opens a form. */
export async function answer(
  parts: AnswerParts,
  listener: Listener,
  invocation: Invocation,
  responseUrl: string | undefined,
): Promise<void> {
  const response = listener.invoke(invocation);
  if (response.kind === 'answer') {
    for (const [index, card] of (await response.answer()).entries()) {
      await show(parts, invocation, card, index < RESPONSE_URL_USES ? responseUrl : undefined);
    }
    return;
  }
  try {
    const view = renderForm(response.form, { channel: invocation.channel, responseUrl });
    await parts.client.views.open({ trigger_id: invocation.id, view });
  } catch (error) {
    parts.log('Could not open a form in Slack', error);
    await show(parts, invocation, note('Slack did not open the form. Please try again.'), responseUrl);
  }
}
