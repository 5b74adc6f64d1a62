import { parseDocument } from 'yaml';
import { withAgentValues } from '../record/edit-yaml.ts';
import { AGENTS_FOLDER, RecordError } from '../record/layout.ts';
import { agentNameOf, parseSettings, readSettingsFiles, type SettingsFiles } from '../record/settings.ts';
import { type Edits, fileOf } from '../record/trees.ts';
import { findAgent } from '../rules/change.ts';
import { type Refusal, refuseWith } from '../rules/refusal.ts';
import type { State } from '../rules/state.ts';
import { runnerRemark } from './agent-form.ts';
import { nameIn, record } from './record.ts';
import type { Call, Reply } from './verb.ts';

export function agentPath(files: SettingsFiles, name: string): string {
  return [...files.keys()].find((path) => agentNameOf(path) === name) ?? `${AGENTS_FOLDER}/${name}.md`;
}

/** `edit` changes the files in place. Nothing is recorded unless the result is valid. */
export function editSettings(
  call: Call,
  edit: (files: SettingsFiles, state: State) => Refusal | undefined,
  said: string,
): Promise<Reply> {
  const { objects } = call.team.repo;
  return record(
    call,
    async ({ state, settingsAt }) => {
      if (state.proposal) {
        return refuseWith(
          `A pushed change to the settings is waiting. First: ${call.prefix} team approve, or ${call.prefix} team repair`,
        );
      }
      const before = await readSettingsFiles(objects, settingsAt);
      const after = new Map(before);
      const unfit = edit(after, state);
      if (unfit) return unfit;
      const files: Edits = new Map();
      for (const path of new Set([...before.keys(), ...after.keys()])) {
        const text = after.get(path);
        if (text !== before.get(path)) files.set(path, text === undefined ? undefined : fileOf(objects, text));
      }
      try {
        return { action: { kind: 'configure', settings: parseSettings(after) }, files };
      } catch (error) {
        if (!(error instanceof RecordError)) throw error;
        return refuseWith(`Nothing was changed: ${error.message.replace(/^\.turnbot\/\S+?(, line \d+)?: /, '')}`);
      }
    },
    said,
  );
}

/** A value as typed on a phone: YAML if it reads as that, `default` for none, and otherwise plain text. */
function settingValue(typed: string): unknown {
  if (/^default$/i.test(typed)) return undefined;
  const document = parseDocument(typed.replace(/[“”„]/g, '"').replace(/[‘’]/g, "'"), { logLevel: 'silent' });
  return document.errors.length > 0 || typed.startsWith('*') ? typed : (document.toJS() ?? typed);
}

/** The key and the value that an owner means. An undefined value removes the key. */
export function settingOf(key: string, typed: string): { key: string; value: unknown } | Refusal {
  if (!/^(dailyCap|runLimit)\b/.test(key)) return { key, value: settingValue(typed) };
  if (key.startsWith('dailyCap') && /^(off|none)$/i.test(typed)) return { key, value: undefined };
  if (/^\$?[1-9]\d{0,2}([.,]\d{3})+$/.test(typed)) {
    return refuseWith(
      `${typed} can be read in two ways. Write it with digits alone, such as ${typed.replace(/\D/g, '')}.`,
    );
  }
  const amount = /^\$? ?(\d[\d ]*(?:[.,]\d\d?)?) ?(?:\$|usd)?$/i.exec(typed)?.[1];
  if (amount === undefined || key.endsWith('.time')) return { key, value: settingValue(typed) };
  if (key.includes('.') || /\$|usd/i.test(typed)) {
    return { key: key.includes('.') ? key : `${key}.usd`, value: Number(amount.replaceAll(' ', '').replace(',', '.')) };
  }
  return refuseWith(`Say what is counted: ${key}.usd or ${key}.tokens.`);
}

export function editAgent(
  call: Call,
  typed: string,
  values: Record<string, unknown>,
  instruction?: string,
): Promise<Reply> {
  const edit = (files: SettingsFiles, state: State): Refusal | undefined => {
    const agent = findAgent(state, typed);
    if (typeof agent !== 'string') return agent;
    const path = agentPath(files, agent);
    files.set(path, withAgentValues(path, files.get(path) ?? '', values, instruction));
    return undefined;
  };
  const said = `The change is saved, and the ${nameIn(call.team.state, typed)} works by it from its next run.`;
  return editSettings(call, edit, said + runnerRemark(call, values.runner));
}
