import type { Server } from 'node:http';
import { type WebSocket, WebSocketServer } from 'ws';
import { BOT, GUILD, THREAD, type World } from './world.ts';

interface Session {
  socket: WebSocket;
  sequence: number;
  sent: { sequence: number; frame: string }[];
}

const REPLAYABLE_EVENTS = 1000;
const KEPT_SESSIONS = 10;
const MESSAGE_CONTENT_INTENT = 1 << 15;

/** Hello, identify, heartbeats and resume. A session outlives its socket, and replays what was missed. */
export function startGateway(server: Server, world: World, heartbeatMs: number) {
  const sockets = new WebSocketServer({ server });
  const sessions = new Map<string, Session>();
  const deaf = new WeakSet<WebSocket>();
  let logins = 0;

  function write(socket: WebSocket, frame: string): void {
    if (socket.readyState === socket.OPEN && !deaf.has(socket)) socket.send(frame);
  }

  function send(session: Session, event: string, data: unknown): void {
    const sequence = ++session.sequence;
    const frame = JSON.stringify({ op: 0, t: event, s: sequence, d: data });
    session.sent.push({ sequence, frame });
    if (session.sent.length > REPLAYABLE_EVENTS) session.sent.shift();
    write(session.socket, frame);
  }

  function identify(socket: WebSocket, intents: number): void {
    logins++;
    if (intents & MESSAGE_CONTENT_INTENT && !world.settings.hasContentIntent) {
      socket.close(4014, 'Disallowed intent(s).');
      return;
    }
    const id = world.newId();
    const session: Session = { socket, sequence: 0, sent: [] };
    sessions.set(id, session);
    for (const old of [...sessions.keys()].slice(0, -KEPT_SESSIONS)) sessions.delete(old);
    send(session, 'READY', {
      v: 10,
      user: BOT,
      application: { id: BOT.id, flags: 0 },
      session_id: id,
      resume_gateway_url: world.origin.replace('http', 'ws'),
      guilds: world.settings.guilds.map((guild) => ({ id: guild.id, unavailable: true })),
    });
    for (const guild of world.settings.guilds) {
      const all = guild.id === GUILD ? [...world.channels.values()] : [];
      send(session, 'GUILD_CREATE', {
        ...guild,
        unavailable: false,
        owner_id: world.settings.guildOwner,
        roles: [{ id: guild.id, name: '@everyone', permissions: '0' }],
        channels: all.filter((channel) => channel.type !== THREAD),
        threads: all.filter((channel) => channel.thread_metadata?.archived === false),
      });
    }
  }

  function resume(socket: WebSocket, id: string, after: number): void {
    const session = sessions.get(id);
    if (!session || session.sequence - after > REPLAYABLE_EVENTS) {
      write(socket, JSON.stringify({ op: 9, d: false }));
      return;
    }
    session.socket = socket;
    for (const { sequence, frame } of session.sent) if (sequence > after) write(socket, frame);
    send(session, 'RESUMED', {});
  }

  sockets.on('connection', (socket) => {
    socket.on('error', () => socket.terminate());
    socket.on('close', (code) => {
      for (const [id, session] of sessions) if (session.socket === socket && code === 1000) sessions.delete(id);
    });
    socket.on('message', (frame) => {
      const { op, d: data } = JSON.parse(String(frame));
      if (op === 1) write(socket, JSON.stringify({ op: 11 }));
      else if (data.token !== world.settings.token) socket.close(4004, 'Authentication failed.');
      else if (op === 2) identify(socket, data.intents);
      else if (op === 6) resume(socket, data.session_id, data.seq);
    });
    write(socket, JSON.stringify({ op: 10, d: { heartbeat_interval: heartbeatMs } }));
  });

  world.dispatch = (event, data) => {
    for (const session of sessions.values()) send(session, event, data);
  };

  return {
    connections: (): number => sockets.clients.size,
    logins: (): number => logins,
    dropSockets(): void {
      for (const socket of sockets.clients) socket.terminate();
    },
    /** The sockets stay open and carry nothing, but they still confirm a close. */
    deafenSockets(): void {
      for (const socket of sockets.clients) deaf.add(socket);
    },
    /** Nothing is replayed afterwards. */
    closeSockets(code: number): void {
      sessions.clear();
      for (const socket of sockets.clients) socket.close(code);
    },
    invalidateSession(): void {
      sessions.clear();
      for (const socket of sockets.clients) write(socket, JSON.stringify({ op: 9, d: false }));
    },
  };
}
