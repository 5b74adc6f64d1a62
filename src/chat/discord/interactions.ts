import { InteractionResponseType, InteractionType, MessageFlags, Routes } from 'discord.js';
import { type Card, note } from '../../views/card.ts';
import type { Listener, Log, VerbSpec } from '../port.ts';
import { type Api, Refusal } from './api.ts';
import { type Interaction, toInput, typedSoFar } from './invocation.ts';
import { threadParent, toPerson } from './payloads.ts';
import { renderCard, renderForm } from './render.ts';
import type { Directory } from './words.ts';

interface Surroundings {
  api: Api;
  applicationId: string;
  verbs: VerbSpec[];
  directory: Directory;
  listener: Listener;
  log: Log;
}

const SUGGESTION_LIMIT = 25;
const FORM_TOO_LONG = note(
  'That text is longer than the 4,000 characters that a Discord form holds. Edit its file in the repository instead.',
);

/** Discord waits three seconds for the first response, so nothing is awaited before it. */
export async function answerInteraction(interaction: Interaction, surroundings: Surroundings): Promise<void> {
  const { api, verbs, directory, listener, log } = surroundings;
  const user = interaction.member?.user ?? interaction.user;
  const place = interaction.channel?.id ?? interaction.channel_id;
  if (!user || !place) return;
  const channel = threadParent(interaction.channel) ?? threadParent(directory.channel(place)) ?? place;
  const respond = (type: InteractionResponseType, data: unknown): Promise<unknown> =>
    api.post(Routes.interactionCallback(interaction.id, interaction.token), { auth: false, body: { type, data } });

  if (interaction.type === InteractionType.ApplicationCommandAutocomplete) {
    const names = listener.complete(user.id, channel, typedSoFar(interaction)).slice(0, SUGGESTION_LIMIT);
    const choices = names.map((name) => ({ name, value: name }));
    await respond(InteractionResponseType.ApplicationCommandAutocompleteResult, { choices });
    return;
  }

  const input = toInput(interaction, verbs, directory);
  const response = listener.invoke({ id: interaction.id, user: toPerson(user), channel, input });
  const modal = response.kind === 'form' && renderForm(response.form);
  if (modal) {
    await respond(InteractionResponseType.Modal, modal);
    return;
  }

  try {
    await respond(InteractionResponseType.DeferredChannelMessageWithSource, { flags: MessageFlags.Ephemeral });
  } catch (error) {
    // Refused means too late or answered already. The person then tries again, so acting now would act twice.
    if (error instanceof Refusal) throw error;
    log('Discord may not have received the acknowledgement of a command.', error);
  }
  await show(response.kind === 'answer' ? await response.answer() : [FORM_TOO_LONG], interaction.token, surroundings);
}

async function show([first, ...others]: Card[], token: string, { api, applicationId }: Surroundings): Promise<void> {
  const original = Routes.webhookMessage(applicationId, token, '@original');
  if (!first) {
    await api.delete(original, { auth: false });
    return;
  }
  await api.patch(original, { auth: false, ...renderCard(first) });
  for (const card of others) {
    const { body, files } = renderCard(card);
    await api.post(Routes.webhook(applicationId, token), {
      auth: false,
      body: { ...body, flags: MessageFlags.Ephemeral },
      files,
    });
  }
}
