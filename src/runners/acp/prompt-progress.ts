import type * as acp from '@agentclientprotocol/sdk/unstable';
import * as z from 'zod';
import type { Program, PromptEnd } from './conversation.ts';
import { endOfError } from './prompt-end.ts';

const MAX_SAID_CHARS = 60_000;
const MAX_TITLE_CHARS = 100;
const MAX_OPEN_CALLS = 100;

const claudeStatus = z.object({ claudeCode: z.object({ kind: z.string() }) });
const codexFailure = z.object({ codex: z.object({ threadStatus: z.object({ type: z.literal('systemError') }) }) });

/** Gathers, in bounded memory, what a program reports during one prompt. */
export class PromptProgress {
  wasDenied = false;
  readonly #program: Program['kind'];
  readonly #onMessage: ((text: string) => void) | undefined;
  #said = '';
  #messageId: string | null | undefined;
  #isMessageOver = false;
  #lastStatus = '';
  #hasFailed = false;
  readonly #openCalls = new Map<string, acp.ToolCallUpdate>();

  constructor(program: Program['kind'], onMessage?: (text: string) => void) {
    this.#program = program;
    this.#onMessage = onMessage;
  }

  /** Returns the title of a step that begins with this update. */
  take(update: acp.SessionUpdate): string | undefined {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        this.#takeText(update);
        return undefined;
      case 'tool_call':
        this.#endMessage();
        return this.#takeCall(update);
      case 'tool_call_update':
        return this.#takeCall(update);
      case 'session_info_update':
        this.#hasFailed ||= codexFailure.safeParse(update._meta).success;
        return undefined;
      default:
        return undefined;
    }
  }

  /** A permission request may carry no more than the id of a call that was described earlier. */
  wholeCall(call: acp.ToolCallUpdate): acp.ToolCallUpdate {
    const known = this.#openCalls.get(call.toolCallId);
    return {
      toolCallId: call.toolCallId,
      kind: call.kind ?? known?.kind,
      name: call.name ?? known?.name,
      title: call.title ?? known?.title,
      locations: call.locations ?? known?.locations,
      rawInput: call.rawInput ?? known?.rawInput,
      content: call.content?.filter((part) => part.type === 'diff') ?? known?.content,
    };
  }

  endOf({ stopReason }: acp.PromptResponse): PromptEnd {
    // Codex reports most failures as a normal end of turn, with the cause as its last words.
    if (this.#hasFailed) return endOfError(this.#lastStatus || this.#said || 'Codex failed without saying why.');
    if (stopReason === 'refusal') return { kind: 'failed', reason: 'The model refused to go on.' };
    // Gemini says this when its context would overflow.
    if (stopReason === 'max_tokens' && this.#program === 'other') return { kind: 'overflowed' };
    // Codex also gives up its turn when it is denied something.
    if (stopReason === 'cancelled' && !this.wasDenied) return { kind: 'cancelled' };
    return { kind: 'ended', said: this.#message() };
  }

  #message(): string {
    const said = this.#said.trim();
    return said.length > MAX_SAID_CHARS ? `${said.slice(0, MAX_SAID_CHARS)}…` : said;
  }

  #endMessage(): void {
    if (!this.#isMessageOver && this.#message() !== '') this.#onMessage?.(this.#message());
    this.#isMessageOver = true;
  }

  #takeText({ content, messageId, _meta }: acp.ContentChunk): void {
    if (content.type !== 'text') return;
    // Of Codex's text, only the model's own has a message id.
    const isCodexStatus = this.#program === 'codex' && !messageId;
    if (isCodexStatus || claudeStatus.safeParse(_meta).success) {
      this.#lastStatus = content.text.slice(0, MAX_SAID_CHARS);
      return;
    }
    if (this.#isMessageOver || messageId !== this.#messageId) {
      if (content.text.trim() === '') return;
      this.#endMessage();
      this.#said = '';
    }
    this.#isMessageOver = false;
    this.#messageId = messageId;
    if (this.#said.length < 2 * MAX_SAID_CHARS) this.#said += content.text;
  }

  #takeCall(call: acp.ToolCallUpdate): string | undefined {
    const knownTitle = this.#openCalls.get(call.toolCallId)?.title;
    this.#openCalls.set(call.toolCallId, this.wholeCall(call));
    if (call.status === 'completed' || call.status === 'failed') this.#openCalls.delete(call.toolCallId);
    const [oldest] = this.#openCalls.keys();
    if (oldest !== undefined && this.#openCalls.size > MAX_OPEN_CALLS) this.#openCalls.delete(oldest);
    if (!call.title || call.title === knownTitle) return undefined;
    return call.title.trim().split('\n', 1)[0]?.slice(0, MAX_TITLE_CHARS);
  }
}
