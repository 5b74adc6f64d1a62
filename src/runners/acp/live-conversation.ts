import type * as acp from '@agentclientprotocol/sdk/unstable';
import * as z from 'zod';
import { type Connection, within } from './connection.ts';
import type { Conversation, ConversationOptions, PromptEnd } from './conversation.ts';
import { answer, judge } from './permission.ts';
import { endOfError, textOfError, withSignedOutNote } from './prompt-end.ts';
import { PromptProgress } from './prompt-progress.ts';
import type { SessionNotes } from './session-notes.ts';
import type { SignedOutNote } from './sign-in.ts';
import { SteeringGate } from './steering-gate.ts';
import { UsageMeter } from './usage-meter.ts';

const CANCEL_LIMIT_MS = 5000;
const CLOSE_LIMIT_MS = 3000;
const STEER_LIMIT_MS = 10_000;

const injected = z.object({ outcome: z.literal('injected') });
const reportedUsage = z.object({ totalTokens: z.number().nonnegative() });

export interface Session {
  id: string;
  isResumed: boolean;
  canResume: boolean;
  canSteer: boolean;
  canClose: boolean;
  notes: SessionNotes;
  signedOutNote: SignedOutNote | undefined;
}

interface Running {
  progress: PromptProgress;
  /** Aborts when the prompt is cancelled or has ended. */
  over: AbortController;
  gate: SteeringGate;
}

/** Programs take a leading slash for one of their own commands, such as `/logout`. */
function asPrompt(text: string): acp.ContentBlock[] {
  return [{ type: 'text', text: /^\s*\//.test(text) ? `Message:\n${text}` : text }];
}

export class LiveConversation implements Conversation {
  readonly id: string;
  readonly isResumed: boolean;
  readonly canResume: boolean;
  readonly #connection: Connection;
  readonly #session: Session;
  readonly #options: ConversationOptions;
  #running: Running | undefined;
  #lastEnd: Promise<PromptEnd> | undefined;
  #closed: Promise<void> | undefined;
  #notingCost: Promise<unknown> = Promise.resolve();
  readonly #meter: UsageMeter;

  constructor(connection: Connection, session: Session, options: ConversationOptions) {
    this.#connection = connection;
    this.#session = session;
    this.#options = options;
    this.id = session.id;
    this.isResumed = session.isResumed;
    this.canResume = session.canResume;
    this.#meter = new UsageMeter({
      sessionCostUsd: session.notes.current.costUsd ?? 0,
      isClaude: options.program.kind === 'claude',
      listener: options.onUsage,
    });
    options.usageFeed?.listen((usage) => this.#meter.takeExact(usage));
    connection.listen({
      update: ({ update }) => this.#take(update),
      permission: async (request, signal) => {
        const running = this.#running;
        if (!running) return answer(request.options, false);
        return running.gate.during(() => this.#permit(request, signal, running));
      },
    });
  }

  isAlive(): boolean {
    return this.#connection.isAlive() && !this.#closed;
  }

  prompt(text: string): Promise<PromptEnd> {
    if (this.#running) return Promise.resolve({ kind: 'failed', reason: 'The last prompt is still running.' });
    const { program, onMessage } = this.#options;
    const progress = new PromptProgress(program.kind, onMessage);
    const running = { progress, over: new AbortController(), gate: new SteeringGate() };
    this.#running = running;
    this.#lastEnd = this.#run(text, running)
      .catch((error: unknown): PromptEnd => ({ kind: 'failed', reason: textOfError(error) }))
      .finally(() => {
        running.over.abort();
        running.gate.open();
        this.#running = undefined;
      });
    return this.#lastEnd;
  }

  async steer(text: string): Promise<boolean> {
    const running = this.#running;
    if (!this.#session.canSteer || !running) return false;
    await running.gate.pass();
    if (running.over.signal.aborted) return false;
    // Without this, a message that just misses the prompt starts a turn that nobody is watching.
    const _meta = { steering: { idleBehavior: 'promptRequired' } };
    const sent = this.#connection.agent.request('_session/steering', {
      sessionId: this.id,
      prompt: asPrompt(text),
      _meta,
    });
    const response = await within(STEER_LIMIT_MS, sent).catch(() => undefined);
    return injected.safeParse(response).success;
  }

  async cancel(): Promise<void> {
    if (!this.#running) return;
    const ended = this.#lastEnd;
    const asked = this.#connection.agent.notify('session/cancel', { sessionId: this.id });
    this.#running.over.abort();
    const hasObeyed = await within(CANCEL_LIMIT_MS, Promise.allSettled([asked, ended]));
    if (!hasObeyed) await this.#connection.end();
    await ended;
  }

  close(): Promise<void> {
    this.#closed ??= this.#closeSession()
      .finally(() => this.#connection.end())
      .finally(() => this.#options.usageFeed?.close());
    return this.#closed;
  }

  async #closeSession(): Promise<void> {
    await this.cancel();
    if (!this.#session.canClose || !this.#connection.isAlive()) return;
    const closing = this.#connection.agent.request('session/close', { sessionId: this.id });
    await Promise.allSettled([within(CLOSE_LIMIT_MS, closing), this.#notingCost]);
  }

  async #run(text: string, { progress, over }: Running): Promise<PromptEnd> {
    const { systemPrompt } = this.#options;
    const { notes } = this.#session;
    // What is not in the system prompt may be lost when the program compacts its history, so it is said each time.
    const isInstructed = notes.current.systemPrompt === systemPrompt;
    const prompt = asPrompt(isInstructed ? text : `Your standing instruction:\n\n${systemPrompt}\n\n---\n\n${text}`);

    let end: PromptEnd;
    let tokens: number | undefined;
    try {
      const response = await this.#connection.agent.request('session/prompt', { sessionId: this.id, prompt });
      tokens = reportedUsage.safeParse(response.usage).data?.totalTokens;
      end = progress.endOf(response);
    } catch (error) {
      const isAlive = this.#connection.isAlive();
      end = isAlive ? endOfError(error) : { kind: 'failed', reason: await this.#connection.obituary() };
    }
    end = over.signal.aborted ? { kind: 'cancelled' } : withSignedOutNote(end, this.#session.signedOutNote);

    this.#meter.endPrompt(tokens, end.kind === 'ended');
    await this.#notingCost;
    return end;
  }

  #take(update: acp.SessionUpdate): void {
    const running = this.#running;
    running?.gate.noteReport();
    this.#meter.take(update);
    if (update.sessionUpdate === 'usage_update' && update.cost) this.#noteCost();
    this.#options.onActivity(running?.progress.take(update));
    // Nobody has prompted it, so no limit would stop it.
    if (!running && update.sessionUpdate === 'tool_call' && this.#lastEnd) void Promise.allSettled([this.close()]);
  }

  /** A resumed session goes on from its total, also after a kill. What it had spent before must not count again. */
  #noteCost(): void {
    const note = (): Promise<void> => this.#session.notes.update({ costUsd: this.#meter.sessionCostUsd });
    this.#notingCost = this.#notingCost.then(() => Promise.allSettled([note()]));
  }

  async #permit(
    request: acp.RequestPermissionRequest,
    withdrawn: AbortSignal,
    { progress, over }: Running,
  ): Promise<acp.RequestPermissionResponse> {
    const signal = AbortSignal.any([withdrawn, over.signal]);
    this.#options.onActivity(undefined);
    const verdict = judge(progress.wholeCall(request.toolCall), request, this.#options);
    const isAllowed = verdict.kind === 'ask' ? await this.#ask(verdict.action, signal) : verdict.kind === 'allow';
    if (signal.aborted) return { outcome: { outcome: 'cancelled' } };
    progress.wasDenied ||= !isAllowed;
    return answer(request.options, isAllowed);
  }

  /** A question that is withdrawn, or that could not be put, counts as denied. */
  #ask(action: string, signal: AbortSignal): Promise<boolean> {
    if (signal.aborted) return Promise.resolve(false);
    return new Promise((resolve) => {
      signal.addEventListener('abort', () => resolve(false), { once: true });
      this.#options.onPermission(action, signal).then(resolve, () => resolve(false));
    });
  }
}
