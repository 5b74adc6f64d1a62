import type { App } from '@slack/bolt';
import { z } from 'zod';
import type { Input, Listener, VerbSpec } from '../port.ts';
import { type AnswerParts, answer } from './answers.ts';
import { formValues, type Origin, readAnswers, readOrigin } from './forms.ts';
import { asTyped } from './from-mrkdwn.ts';
import { shortcutId } from './manifest.ts';
import { slackWords } from './payloads.ts';
import type { People } from './people.ts';
import type { Reader } from './reader.ts';

const ANY = /.*/;

const identified = z.object({ id: z.string() });
const interaction = z.object({
  trigger_id: z.string(),
  user: identified.extend({ name: z.string().optional(), username: z.string().optional() }),
});
const onMessage = interaction.extend({ channel: identified, response_url: z.string().optional() });
const press = onMessage.extend({ actions: z.tuple([z.object({ action_id: z.string() })]) });
const shortcut = onMessage.extend({ callback_id: z.string(), message: slackWords });
const submission = interaction.partial({ trigger_id: true }).extend({
  view: identified.extend({
    callback_id: z.string(),
    private_metadata: z.string(),
    state: z.object({ values: formValues }),
  }),
});

interface Parts extends AnswerParts {
  people: People;
  reader: Reader;
  slash: string;
  verbs: VerbSpec[];
}

function originOf({ channel, response_url }: z.infer<typeof onMessage>): Origin {
  return { channel: channel.id, responseUrl: response_url };
}

/** Slack allows three seconds for the acknowledgement and for opening a form, so nothing is looked up here. */
export function listenForInvocations(app: App, parts: Parts, listener: Listener): void {
  const { people, reader, verbs } = parts;

  function invoke(body: z.infer<typeof interaction>, { channel, responseUrl }: Origin, input: Input): Promise<void> {
    const user = people.known(body.user.id, body.user.name ?? body.user.username);
    return answer(parts, listener, { id: body.trigger_id, user, channel, input }, responseUrl);
  }

  app.command(ANY, async ({ ack, command }) => {
    await ack();
    if (command.command !== parts.slash) {
      parts.log(`The Slack app’s command is ${command.command}, not ${parts.slash}. Set TURNBOT_SLASH to match.`);
    }
    const body = { trigger_id: command.trigger_id, user: { id: command.user_id, name: command.user_name } };
    const text = asTyped(command.text ?? '', (id) => people.known(id).name);
    await invoke(body, { channel: command.channel_id, responseUrl: command.response_url }, { kind: 'text', text });
  });

  app.action(ANY, async ({ ack, body }) => {
    await ack();
    const pressed = press.parse(body);
    await invoke(pressed, originOf(pressed), { kind: 'button', action: pressed.actions[0].action_id });
  });

  app.view(ANY, async ({ ack, body }) => {
    await ack();
    const { view, user, trigger_id = view.id } = submission.parse(body);
    const input: Input = { kind: 'form', id: view.callback_id, answers: readAnswers(view.state.values) };
    await invoke({ trigger_id, user }, readOrigin(view.private_metadata), input);
  });

  app.shortcut(ANY, async ({ ack, body }) => {
    await ack();
    const used = shortcut.parse(body);
    const verb = verbs.find((spec) => spec.shortcut !== undefined && shortcutId(spec.shortcut) === used.callback_id);
    const input: Input = {
      kind: 'shortcut',
      verb: verb?.name ?? used.callback_id,
      message: reader.words(used.message),
    };
    await invoke(used, originOf(used), input);
  });
}
