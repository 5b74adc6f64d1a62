import { once } from 'node:events';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { execute } from '../execute.ts';
import { type Caller, createToolServer, toolVerbs } from '../mcp/tools.ts';
import { mailFor } from '../rules/queries.ts';
import { verbs } from '../verbs/registry.ts';
import { mailText } from '../views/briefing.ts';
import { type Command, readOptions } from './command.ts';
import { actorOf, callOf, leaveSign, openSession } from './session.ts';

export const run: Command = async (environment, argv) => {
  readOptions('mcp', argv, {});
  const session = await openSession(environment, false);
  const { team } = session;
  // A seat is kept for the life of this process, so that a take-over in the same folder shuts this conversation out.
  let by = actorOf(environment, session);
  let shown: number[] = [];

  const caller: Caller = {
    async call() {
      if (by.kind !== 'agent') by = actorOf(environment, session);
      // A further call shows that the last result arrived.
      if (shown.length > 0) await execute(team, { by, action: { kind: 'read', mail: shown } });
      shown = [];
      void leaveSign(session, by);
      // Tools are for agents. The key on this host must not make a conversation an owner.
      return callOf(
        environment,
        session,
        by.kind === 'agent' ? by : { kind: 'newcomer', who: 'a conversation' },
        'mcp',
      );
    },
    async news() {
      const mail = by.kind === 'agent' ? mailFor(team.state, by.name) : [];
      shown = mail.map(({ id }) => id);
      return mailText(mail);
    },
  };
  const server = serveStdio(() => createToolServer(toolVerbs(verbs), caller));
  await once(process.stdin, 'close');
  await team.exclusively(() => server.close());
  return 0;
};
