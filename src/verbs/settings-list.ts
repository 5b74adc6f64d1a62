import { TEAM_FILE } from '../record/layout.ts';
import { RUN_LIMIT, SILENCE_MS } from '../record/settings.ts';
import { teamSchema } from '../record/settings-schema.ts';
import { parseYamlFile } from '../record/yaml-file.ts';
import type { Settings } from '../rules/settings.ts';
import { EXTERNAL_PICK_UP_MS, PICK_UP_MS } from '../rules/stalls.ts';
import { SECOND_MS } from '../rules/units.ts';
import { span, zoneOf } from '../views/time.ts';

const DURATIONS = [
  'checkEvery',
  'stall.pickUp',
  'stall.silence',
  'parkAfter',
  'permissionTimeout',
  'runLimit.time',
  'gates.timeout',
];

function valueText(key: string, value: unknown): string {
  if (Array.isArray(value)) return value.join(', ') || 'none';
  if (value === Number.POSITIVE_INFINITY) return 'off';
  if (typeof value !== 'number' || !DURATIONS.includes(key)) return String(value);
  return value < SECOND_MS ? `${value} ms` : span(value);
}

function* flattened(values: object, above = ''): Generator<[string, string]> {
  for (const [name, value] of Object.entries(values)) {
    const key = above + name;
    if (typeof value === 'object' && !Array.isArray(value)) yield* flattened(value, `${key}.`);
    else yield [key, valueText(key, value ?? 'none')];
  }
}

function clockText(minutes: number): string {
  return [Math.floor(minutes / 60), minutes % 60].map((part) => String(part).padStart(2, '0')).join(':');
}

/** Each of the team's settings by its dotted key, with the value that is in force. */
export function settingsList(teamFile: string, settings: Settings): Map<string, string> {
  const { format, stall, quietHours, ...team } = parseYamlFile({ path: TEAM_FILE, text: teamFile }, teamSchema);
  const byDefault = `${span(PICK_UP_MS)}, or ${span(EXTERNAL_PICK_UP_MS)} for an external agent`;
  const inForce = {
    ...team,
    coordinator: settings.coordinator,
    owners: team.owners.length > 0 ? team.owners : "the bot's own",
    stall: { pickUp: stall?.pickUp ?? byDefault, silence: stall?.silence ?? SILENCE_MS },
    timeZone: zoneOf(settings),
    quietHours: quietHours && `${clockText(quietHours.from)}-${clockText(quietHours.to)}`,
    dailyCap: team.dailyCap,
    runLimit: { ...RUN_LIMIT, ...team.runLimit },
  };
  return new Map(flattened(inForce));
}
