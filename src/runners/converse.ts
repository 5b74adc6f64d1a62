import { agentOf, waitsForOwner } from '../rules/queries.ts';
import type { RunEnding } from '../rules/request.ts';
import { paragraphs } from '../views/markdown.ts';
import type { PromptEnd } from './acp/conversation.ts';
import type { Answers } from './answers.ts';
import type { Run, RunResult } from './run.ts';

/** What a run needs of the agent's conversation. */
export interface Speaker {
  /** `compose` is called once the program is ready, so that the prompt has the latest mail. */
  prompt(compose: () => Promise<string>): Promise<PromptEnd>;
  /** The next prompt goes to a fresh conversation. */
  replace(): Promise<void>;
}

const REMINDER = `You stopped without calling \`done\`, so your turn has not ended and nothing has landed. Finish the order \
and call \`done\`. If it cannot be done, call \`done\` with \`blocked\`. If you need an owner, call \`ask\`.`;
const OVERFLOWED = "The work does not fit in the model's context, even in a fresh conversation. Split the order.";

function isUnfinished({ team: { state }, holdsTurn }: Run): boolean {
  return holdsTurn && state.turn !== null && !state.turn.trouble && !waitsForOwner(state, state.turn);
}

function endingOf(run: Run, end: PromptEnd): RunEnding {
  if (run.signal.aborted) return { kind: 'interrupted' };
  if (end.kind === 'limited') return { kind: 'limited', resetsAt: end.resetsAt };
  if (end.kind === 'signed-out') return { kind: 'signed-out', reason: end.reason, isUnpaid: end.isUnpaid };
  if (end.kind === 'ended') return { kind: isUnfinished(run) ? 'stopped' : 'well' };
  // Mail that came after `done` was shown to a conversation that broke, and must be delivered again.
  if (run.hasHandedIn) return { kind: run.mail.toMarkRead.length > 0 ? 'interrupted' : 'well' };
  if (end.kind === 'overflowed') return { kind: 'failed', reason: OVERFLOWED };
  return { kind: 'failed', reason: end.kind === 'failed' ? end.reason : 'The program cancelled its own work.' };
}

/** One run of a conversation: its tasks, one replacement if it overflows, and one reminder if it stops short. */
export async function converse(run: Run, speaker: Speaker, answers: Answers): Promise<RunResult> {
  let mayReplace = agentOf(run.team.state, run.by.name).failure?.reason !== OVERFLOWED;
  const warning = await run.begin({ readsMailFiles: false });
  const tasks = async (): Promise<string> => paragraphs(await run.tasks(), warning);

  async function prompt(compose: () => Promise<string>): Promise<PromptEnd> {
    const end = await speaker.prompt(compose);
    if (end.kind === 'ended') answers.hearLast(end.said);
    if (end.kind !== 'overflowed' || !mayReplace || run.hasHandedIn) return end;
    mayReplace = false;
    run.mail.putBack();
    await speaker.replace();
    return prompt(tasks);
  }

  let end = await prompt(tasks);
  if (end.kind === 'ended' && isUnfinished(run)) end = await prompt(async () => paragraphs(REMINDER, await run.news()));
  const ending = endingOf(run, end);
  return { ending, said: answers.rest(ending.kind === 'stopped') };
}
