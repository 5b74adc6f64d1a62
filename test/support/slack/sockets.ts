import { randomUUID } from 'node:crypto';
import type { Server } from 'node:http';
import { type WebSocket, WebSocketServer } from 'ws';

/** Socket Mode: each envelope goes to one of the open sockets, and is lost if there is none. */
export class Sockets {
  private readonly server: WebSocketServer;
  private readonly deaf = new WeakSet<WebSocket>();
  private readonly acks = new Map<string, () => void>();
  private readonly pings = setInterval(() => this.ping(), 10_000).unref();
  private sent = 0;

  constructor(http: Server) {
    this.server = new WebSocketServer({ server: http, autoPong: false });
    this.server.on('connection', (socket) => {
      socket.on('error', () => socket.terminate());
      socket.on('ping', (data) => this.deaf.has(socket) || socket.pong(data));
      socket.on('message', (data) => {
        const id = JSON.parse(String(data)).envelope_id;
        this.acks.get(id)?.();
        this.acks.delete(id);
      });
      socket.send(JSON.stringify({ type: 'hello', num_connections: this.count() }));
      socket.ping();
    });
  }

  count(): number {
    return this.server.clients.size;
  }

  unacknowledged(): number {
    return this.acks.size;
  }

  /** Whether a socket took it. */
  send(envelope: { type: string; payload: object; retry_attempt?: number }, onAck?: () => void): boolean {
    const hearing = this.hearing();
    const socket = hearing[this.sent++ % hearing.length];
    if (!socket) return false;
    const envelope_id = randomUUID();
    if (onAck) this.acks.set(envelope_id, onAck);
    socket.send(JSON.stringify({ envelope_id, accepts_response_payload: onAck !== undefined, ...envelope }));
    return true;
  }

  drop(): void {
    for (const socket of this.server.clients) socket.terminate();
  }

  deafen(): void {
    for (const socket of this.server.clients) this.deaf.add(socket);
  }

  refresh(): void {
    for (const socket of this.hearing())
      socket.send(JSON.stringify({ type: 'disconnect', reason: 'refresh_requested' }));
  }

  close(): void {
    clearInterval(this.pings);
    this.drop();
    this.server.close();
  }

  private ping(): void {
    for (const socket of this.hearing()) socket.ping();
  }

  private hearing(): WebSocket[] {
    return [...this.server.clients].filter((socket) => socket.readyState === socket.OPEN && !this.deaf.has(socket));
  }
}
