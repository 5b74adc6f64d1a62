import { once } from 'node:events';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Environment } from '../host/environment.ts';
import { type Caller, createToolServer, toolVerbs } from '../mcp/tools.ts';
import { mailFor } from '../rules/queries.ts';
import type { Actor } from '../rules/request.ts';
import { checkMember } from '../rules/seats.ts';
import { execute } from '../team/execute.ts';
import { verbs } from '../verbs/registry.ts';
import type { Call } from '../verbs/verb.ts';
import { mailText, roleText } from '../views/briefing.ts';
import { paragraphs } from '../views/markdown.ts';
import { type Command, print, readOptions } from './command.ts';
import { actorOf, callOf, leaveSign, openSession, type Session } from './session.ts';

/** The conversation that started this server. */
class StdioCaller implements Caller {
  readonly hint = 'Unless you see your role and the files that you may change, call inbox before any work.';
  readonly #environment: Environment;
  readonly #session: Session;
  /** Once it has a seat only its own `join` changes that, so a take-over in the same folder shuts it out. */
  #by: Actor;
  #mailShown: number[] = [];
  #roleShown: string | undefined;

  constructor(environment: Environment, session: Session) {
    this.#environment = environment;
    this.#session = session;
    this.#by = this.#actorOfClone();
  }

  async call(): Promise<Call> {
    const environment = this.#environment;
    if (this.#by.kind !== 'agent' || this.#by.seat === undefined) this.#by = this.#actorOfClone();
    await this.#markRead();
    leaveSign(this.#session, this.#by).catch((error) => print(process.stderr, environment.redact(String(error))));

    const call = callOf(environment, this.#session, this.#by, 'mcp');
    const { desk } = call;
    const sit = desk?.sit?.bind(desk);
    if (!desk || !sit) return call;
    desk.sit = (seat) => {
      sit(seat);
      if (seat.id !== undefined) this.#by = { kind: 'agent', name: seat.agent, seat: seat.id };
    };
    return call;
  }

  async news(result: string): Promise<string> {
    const by = this.#by;
    const { state, redact } = this.#session.team;
    if (by.kind !== 'agent' || checkMember(state, by)) return '';
    const mail = mailFor(state, by.name);
    this.#mailShown = mail.map(({ id }) => id);

    const role = redact(roleText(state, by.name, 'connected'));
    const before = this.#roleShown;
    this.#roleShown = role;
    const notice = before === undefined || before === role ? undefined : 'Your role has changed. Drop the earlier one.';
    return paragraphs(notice, before === role || result.includes(role) ? undefined : role, mailText(mail));
  }

  /** Tools are for agents. The key on this host must not make a conversation an owner. */
  #actorOfClone(): Actor {
    const by = actorOf(this.#environment, this.#session);
    return by.kind === 'owner' ? { kind: 'newcomer', who: by.name } : by;
  }

  /** A further call shows that the last result arrived. */
  async #markRead(): Promise<void> {
    const mail = this.#mailShown;
    this.#mailShown = [];
    if (mail.length > 0) await execute(this.#session.team, { by: this.#by, action: { kind: 'read', mail } });
  }
}

export const run: Command = async (environment, argv) => {
  readOptions('mcp', argv, {});
  const session = await openSession(environment, false);
  const caller = new StdioCaller(environment, session);
  const server = serveStdio(() => createToolServer(toolVerbs(verbs), caller));
  await once(process.stdin, 'close');
  await session.team.exclusively(() => server.close());
  return 0;
};
