import { FORMAT } from '../../record/layout.ts';
import type { Oid } from '../../record/objects.ts';
import type { Repository } from '../../record/remote.ts';
import type { Edits } from '../../record/trees.ts';
import type { Event } from '../../rules/event.ts';
import type { State } from '../../rules/state.ts';

/** What is believed of the branch at one commit. */
export interface Snapshot {
  tip: Oid;
  /** The last believed commit, on which the rest was replayed. */
  base: Oid;
  /** That commit's. The next write is in the newest. */
  format: number;
  state: State;
  /** Record files that the tip has otherwise than the state says. The next write puts them right. */
  repairs: Edits;
  /** Events that no believed commit carries yet. The next write takes them along. */
  loose: Event[];
  /** The commit whose settings are in force. */
  settingsAt: Oid;
  /** Something was decided that nobody may act on until it is in the record. */
  isUnsettled: boolean;
  /** Commits since the last believed one. */
  depth: number;
  /** The record is signed, but never with this key. */
  isForeign: boolean;
}

/** What it takes to read a team's branch. */
export interface Reader {
  repo: Repository;
  key?: string;
}

/** At a believed commit, which leaves nothing to put right but an old format. */
export function settledAt(tip: Oid, state: State, settingsAt: Oid, format = FORMAT): Snapshot {
  const isUnsettled = format < FORMAT;
  return {
    tip,
    base: tip,
    format,
    state,
    settingsAt,
    repairs: new Map(),
    loose: [],
    isUnsettled,
    depth: 0,
    isForeign: false,
  };
}
