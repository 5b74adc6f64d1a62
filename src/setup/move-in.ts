import type { SecretScanner } from '../gates/scanner.ts';
import { SetupError } from '../host/environment.ts';
import type { NewFiles } from '../host/templates.ts';
import type { Address } from '../record/address.ts';
import { withValues } from '../record/edit-yaml.ts';
import type { Git } from '../record/git.ts';
import { AGENTS_FOLDER, GATES_FOLDER, PROTOCOL_FILE, TEAM_FILE } from '../record/layout.ts';
import { agentNameOf } from '../record/settings.ts';
import { EXTERNAL } from '../rules/settings.ts';
import { type Proposal, proposeOwns, surveyRepository } from './propose-owns.ts';
import { readImport } from './read-import.ts';

function ownsReport(agent: string, proposals: Proposal[]): string[] {
  if (proposals.length === 0) return [`  ${agent}: anything, since nothing shows where it works`];
  return [`  ${agent}:`, ...proposals.map(({ glob, reason }) => `    ${glob}  (${reason})`)];
}

/** Puts a folder's agents and gates in place of a template's agents, and reports what it chose. */
export async function moveIn(
  template: NewFiles,
  folder: string,
  git: Git,
  scanner: SecretScanner,
): Promise<{ files: NewFiles; report: string[] }> {
  const { agents, gates, leftOut } = readImport(folder);
  for (const { source, text } of [...agents, ...gates]) {
    if (scanner.find(text).length > 0) {
      throw new SetupError(`${source} seems to hold a key or a token, which would be pushed. Take it out first.`);
    }
  }
  const survey = await surveyRepository(git);
  const files = new Map([...template].filter(([path]) => !agentNameOf(path)));
  const coordinator = agents.find(({ name }) => /[ck]oord[iy]nat/.test(name))?.name;
  files.set(TEAM_FILE, withValues(files.get(TEAM_FILE) ?? '', { coordinator }));

  const report = ['What each agent may change, as far as I can tell:'];
  for (const { name, text } of agents) {
    const proposals = proposeOwns(name, text, survey);
    const owns = proposals.length > 0 ? proposals.map(({ glob }) => glob) : undefined;
    files.set(`${AGENTS_FOLDER}/${name}.md`, `---\n${withValues('', { runner: EXTERNAL, owns })}---\n\n${text}\n`);
    report.push(...ownsReport(name, proposals));
  }
  report.push(
    `Work on other files is refused. To change that, edit \`owns\` in ${AGENTS_FOLDER}/<agent>.md, commit and push.`,
    'Once the bot has started, such a push waits for your approval in chat.',
  );
  if (!coordinator) {
    report.push('', `No agent is the coordinator. To name one, add \`coordinator: <agent>\` to ${TEAM_FILE}.`);
  }

  for (const { name, text } of gates) files.set(`${GATES_FOLDER}/${name}`, text);
  if (gates.length > 0) {
    report.push(
      '',
      `Gates, in ${GATES_FOLDER}/: ${gates.map(({ name }) => name).join(', ')}.`,
      "Each runs in the repository's top folder, with the changed files as arguments, and exits 0 to pass.",
    );
  }
  if (leftOut.length > 0) report.push('', `Left out: ${leftOut.join(', ')}.`);
  return { files, report };
}

/** For a conversation that is already running. */
export function invitation(agent: string, { url, branch }: Address): string {
  return [
    `You are "${agent}" in a team that now takes turns through turnbot. Work in a clone of your own of ${url}, on the branch ${branch}, and pull it now.`,
    `If you have the turnbot command, run \`turnbot join ${agent}\` there and follow what it prints.`,
    `If not, plain git is enough: follow ${PROTOCOL_FILE}, and commit with the author name "${agent}".`,
  ].join('\n');
}
