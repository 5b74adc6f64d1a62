// Measures turnbot through its real interfaces. `npm run bench -- small idle` runs only those parts.
import { cpus } from 'node:os';
import { colleagues } from './colleagues.ts';
import { idle, longRun, manyTeams } from './footprint.ts';
import { distant, large, small } from './hand-off.ts';
import { secrets } from './secrets.ts';
import { acknowledgement, growth, others } from './verbs.ts';

const PARTS = {
  small,
  large,
  distant,
  colleagues,
  secrets,
  growth,
  acknowledgement,
  others,
  idle,
  teams: () => manyTeams(5000),
  overload: () => manyTeams(1000),
  long: longRun,
};
const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
const unknown = wanted.find((part) => !(part in PARTS));
if (unknown) throw new Error(`There is no part "${unknown}". Choose from: ${Object.keys(PARTS).join(', ')}`);

console.log(`${cpus().length} cores (${cpus()[0]?.model}), Node ${process.version}`);
for (const part of wanted) await PARTS[part]();
process.exit(0);
