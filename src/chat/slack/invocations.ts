import type { App, RespondFn } from '@slack/bolt';
import type { WebClient } from '@slack/web-api';
import { z } from 'zod';
import { type Card, note } from '../../views/card.ts';
import type { Input, Invocation, Listener, VerbSpec } from '../port.ts';
import type { Log } from './api.ts';
import type { Files } from './files.ts';
import { formValues, readAnswers, renderForm } from './forms.ts';
import { asTyped } from './from-mrkdwn.ts';
import { shortcutId } from './manifest.ts';
import { slackWords } from './payloads.ts';
import type { People } from './people.ts';
import type { Reader } from './reader.ts';
import { renderPost } from './render.ts';
import { escapeText } from './to-mrkdwn.ts';

const RESPONSE_URL_USES = 5;
const ANY = /.*/;

const identified = z.object({ id: z.string() });
const interaction = z.object({
  trigger_id: z.string(),
  user: identified.extend({ name: z.string().optional(), username: z.string().optional() }),
});
const press = interaction.extend({ channel: identified, actions: z.tuple([z.object({ action_id: z.string() })]) });
const shortcut = interaction.extend({ channel: identified, callback_id: z.string(), message: slackWords });
const submission = interaction.partial({ trigger_id: true }).extend({
  view: identified.extend({
    callback_id: z.string(),
    private_metadata: z.string(),
    state: z.object({ values: formValues }),
  }),
});

interface Parts {
  client: WebClient;
  files: Files;
  people: People;
  reader: Reader;
  slash: string;
  verbs: VerbSpec[];
  log: Log;
}

/** Files cannot be private to one person, so they go to the channel, and the card says when they could not. */
async function shareFiles({ files, log }: Parts, { channel, user }: Invocation, card: Card): Promise<Card> {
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

async function show(parts: Parts, invocation: Invocation, card: Card, respond?: RespondFn): Promise<void> {
  const message = renderPost(await shareFiles(parts, invocation, card));
  if (respond) {
    try {
      await respond({ ...message, response_type: 'ephemeral', replace_original: false });
      return;
    } catch (error) {
      // The address lasts 30 minutes.
      parts.log('Could not answer through Slack’s response address', error);
    }
  }
  await parts.client.chat.postEphemeral({ ...message, channel: invocation.channel, user: invocation.user.id });
}

/** An invocation's id is its trigger id, which is also what opens a form. */
async function answer(parts: Parts, listener: Listener, invocation: Invocation, respond?: RespondFn): Promise<void> {
  const response = listener.invoke(invocation);
  if (response.kind === 'answer') {
    for (const [index, card] of (await response.answer()).entries()) {
      await show(parts, invocation, card, index < RESPONSE_URL_USES ? respond : undefined);
    }
    return;
  }
  try {
    await parts.client.views.open({ trigger_id: invocation.id, view: renderForm(response.form, invocation.channel) });
  } catch (error) {
    parts.log('Could not open a form in Slack', error);
    await show(parts, invocation, note('Slack did not open the form. Please try again.'), respond);
  }
}

/** Slack allows three seconds for the acknowledgement and for opening a form, so nothing is looked up here. */
export function listenForInvocations(app: App, parts: Parts, listener: Listener): void {
  const { people, reader, verbs } = parts;

  function invoke(
    body: z.infer<typeof interaction>,
    channel: string,
    input: Input,
    respond?: RespondFn,
  ): Promise<void> {
    const user = people.known(body.user.id, body.user.name ?? body.user.username);
    return answer(parts, listener, { id: body.trigger_id, user, channel, input }, respond);
  }

  app.command(ANY, async ({ ack, command, respond }) => {
    await ack();
    if (command.command !== parts.slash) {
      parts.log(`The Slack app’s command is ${command.command}, not ${parts.slash}. Set TURNBOT_SLASH to match.`);
    }
    const body = { trigger_id: command.trigger_id, user: { id: command.user_id, name: command.user_name } };
    const text = asTyped(command.text ?? '', (id) => people.known(id).name);
    await invoke(body, command.channel_id, { kind: 'text', text }, respond);
  });

  app.action(ANY, async ({ ack, body, respond }) => {
    await ack();
    const pressed = press.parse(body);
    await invoke(pressed, pressed.channel.id, { kind: 'button', action: pressed.actions[0].action_id }, respond);
  });

  app.view(ANY, async ({ ack, body }) => {
    await ack();
    const { view, user, trigger_id = view.id } = submission.parse(body);
    const input: Input = { kind: 'form', id: view.callback_id, answers: readAnswers(view.state.values) };
    await invoke({ trigger_id, user }, view.private_metadata, input);
  });

  app.shortcut(ANY, async ({ ack, body, respond }) => {
    await ack();
    const used = shortcut.parse(body);
    const verb = verbs.find((spec) => spec.shortcut !== undefined && shortcutId(spec.shortcut) === used.callback_id);
    const input: Input = {
      kind: 'shortcut',
      verb: verb?.name ?? used.callback_id,
      message: reader.words(used.message),
    };
    await invoke(used, used.channel.id, input, respond);
  });
}
