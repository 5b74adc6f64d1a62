import { urlOf } from '../record/remote.ts';
import { netChange } from '../record/steps.ts';
import type { Event } from '../rules/event.ts';
import { agentNames } from '../rules/queries.ts';
import { DAY_MS } from '../rules/units.ts';
import type { Team } from '../team/team.ts';
import type { Card } from '../views/card.ts';
import type { TextChange } from '../views/diff.ts';
import { digestCard } from '../views/digest.ts';
import { webPageOf } from '../views/links.ts';
import { zoneOf } from '../views/time.ts';
import { timelinePng } from '../views/timeline/png.ts';
import { stretchesOf } from '../views/timeline/stretches.ts';
import { textChanges } from './changes.ts';

const OUT_OF_ORDER = 20;

/** Computed from the record alone. */
export async function composeDigest(team: Team, assetsDir: string, to: number, periodMs = DAY_MS): Promise<Card> {
  const { state, repo } = team;
  const from = to - periodMs;
  const events: Event[] = [];
  let olderInARow = 0;
  for await (const event of team.events()) {
    // An event from a pushed commit has that commit's time, which may be long past.
    olderInARow = event.at < from ? olderInARow + 1 : 0;
    if (olderInARow > OUT_OF_ORDER) break;
    if (olderInARow === 0) events.push({ ...event, at: Math.min(event.at, to) });
  }
  events.reverse();
  const changes = new Map<number, TextChange[]>();
  for (const event of events) {
    if (event.kind !== 'done') continue;
    changes.set(event.order, await textChanges(repo.objects, await netChange(repo, event.steps)));
  }
  const period = { state, from, to, events, changes };
  const spans = stretchesOf(period);
  const firstActivity = spans.reduce((first, span) => Math.min(first, span.from), to - 1000);
  const timeline = { agents: agentNames(state), from: firstActivity, to, timeZone: zoneOf(state.settings), spans };
  return {
    ...digestCard(period, webPageOf(await urlOf(repo))),
    files: [{ name: 'timeline.png', bytes: await timelinePng(timeline, assetsDir) }],
  };
}
