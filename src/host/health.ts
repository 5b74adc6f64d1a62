import type { Bus } from '../reconcile/bus.ts';
import type { Connection } from '../reconcile/connection.ts';
import { showAddress } from '../record/address.ts';
import type { Role, ServedTeam } from './served-team.ts';

interface TeamHealth {
  team: string;
  role: Role;
  remote: boolean;
  lastCheckSeconds?: number;
  ok: boolean;
}

export interface Health {
  ok: boolean;
  redis: boolean;
  chat: Record<string, boolean>;
  teams: TeamHealth[];
}

const CHECK_LEEWAY_MS = 30_000;

function teamHealth({ address, name, role, reconciler }: ServedTeam): TeamHealth {
  const team = name ?? showAddress(address);
  if (!reconciler) return { team, role, remote: role !== 'failing', ok: role === 'standby' };
  const { lease, check, outage } = reconciler;
  const ageMs = lease.clockMs() - check.checkedMs;
  const isOnTime = ageMs < 3 * reconciler.team.state.settings.checkEveryMs + CHECK_LEEWAY_MS;
  // The alert stands until what failed has worked, also while no failure is being seen.
  const remote = outage?.cause !== 'remote' && !lease.ledger.alerts.remote;
  return { team, role, remote, lastCheckSeconds: ageMs / 1000, ok: isOnTime && remote && !outage };
}

export function healthOf(served: ServedTeam[], connections: Connection[], bus: Bus): Health {
  const teams = served.map(teamHealth);
  const needsChat = teams.some(({ role }) => role === 'leading');
  const hasChat = connections.every(({ isUp }) => isUp);
  return {
    ok: bus.isUp && teams.every(({ ok }) => ok) && (hasChat || !needsChat),
    redis: bus.isUp,
    chat: Object.fromEntries(connections.map(({ chat, isUp }) => [chat.platform, isUp])),
    teams,
  };
}
