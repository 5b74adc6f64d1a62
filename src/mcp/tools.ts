import { McpServer } from '@modelcontextprotocol/server';
import { deliver, invoke, verbsOn } from '../verbs/invoke.ts';
import type { Call, Verb } from '../verbs/verb.ts';
import { paragraphs } from '../views/markdown.ts';

/** One conversation's end of the connection. Who it is comes from here, and never from an argument. */
export interface Caller {
  call(): Promise<Call>;
  /** What the agent has yet to be shown. It rides along on every result, whose text is given. */
  news(result: string): Promise<string>;
  /** Added to the server's instructions, of which Codex shows only the first 250 characters. */
  hint?: string;
}

export function toolVerbs(verbs: Verb[]): Verb[] {
  return verbsOn(verbs, 'mcp').filter(({ callers }) => callers.includes('agent'));
}

export function createToolServer(verbs: Verb[], caller: Caller): McpServer {
  const names = verbs.map(({ name }) => name).join(', ');
  const instructions =
    `Your team's tools: ${names}. Your turn ends only when you call done. ${caller.hint ?? ''}`.trim();
  const server = new McpServer({ name: 'team', version: '1' }, { instructions });
  for (const verb of verbs) {
    // Claude Code hides a tool's schema unless it is told otherwise.
    const config = { description: verb.summary, inputSchema: verb.args, _meta: { 'anthropic/alwaysLoad': true } };
    server.registerTool(verb.name, config, async (given, { mcpReq: { signal } }) => {
      const call = { ...(await caller.call()), signal };
      const reply = await invoke(call, { kind: 'parsed', verb, given });
      const text = await deliver(reply, call);
      const isShutOut = reply.kind === 'refused' && (reply.why === 'seat-lost' || reply.why === 'seat-taken');
      // Mail that rode on a result which nobody waits for any more would count as read.
      const news = isShutOut || signal.aborted ? undefined : await caller.news(text);
      return { content: [{ type: 'text', text: paragraphs(text, news) }], isError: reply.kind === 'refused' };
    });
  }
  return server;
}
