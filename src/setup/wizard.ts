import { join } from 'node:path';
import { cliMirror } from '../host/cli-mirror.ts';
import { type Environment, listOf, savedVars, secretsDir, withKey } from '../host/environment.ts';
import { presetProblems } from '../host/runner-list.ts';
import { findTemplate, templateNames } from '../host/templates.ts';
import { type Address, parseAddress, showAddress } from '../record/address.ts';
import type { Env } from '../record/git.ts';
import { audienceOf, probeAudience } from '../record/publicity.ts';
import { urlOf } from '../record/remote.ts';
import { parseSettings } from '../record/settings.ts';
import type { Cap, Settings } from '../rules/settings.ts';
import type { PresetKind } from '../runners/acp/presets.ts';
import type { Team } from '../team/team.ts';
import { capText } from '../views/alerts/of-limits.ts';
import { zoneOf } from '../views/time.ts';
import { changeSettings } from './change-settings.ts';
import { chatStep } from './chat-step.ts';
import { capStep } from './daily-cap.ts';
import type { Dialogue } from './dialogue.ts';
import { modelKeysStep } from './model-keys.ts';
import { type NewTeam, newRecord, teamNameFrom } from './new-team.ts';
import { openTeam } from './open-team.ts';
import { repositoryStep, type Site, writtenAddress } from './repository-step.ts';
import { saveVars } from './save-vars.ts';
import { alertOwners } from './test-alert.ts';

export interface SetupFlags {
  repo?: string;
  template?: string;
  name?: string;
  chat?: string;
  owner?: string;
  cap: Partial<Record<keyof Cap, number | 'none'>>;
}

function runnersOf({ agents }: Settings): string[] {
  return agents.map(({ runner }) => runner);
}

/** Each step's answers are saved as it ends, so that a token is never pasted twice. */
export class Wizard {
  #environment: Environment;
  readonly #dialogue: Dialogue;
  readonly #flags: SetupFlags;

  constructor(environment: Environment, dialogue: Dialogue, flags: SetupFlags) {
    this.#environment = environment;
    this.#dialogue = dialogue;
    this.#flags = flags;
  }

  async run(): Promise<void> {
    const dialogue = this.#dialogue;
    const site = await repositoryStep(this.#environment, dialogue, this.#flags.repo);
    const finish = await (site.kind === 'team' ? this.#planExisting(site.address) : this.#planNew(site));
    this.#save(await chatStep(this.#environment, dialogue, this.#flags));
    const { vars, runners } = await modelKeysStep(this.#environment, dialogue);
    this.#save(vars);
    const team = await finish(runners);
    await this.#askIfPrivate(team);
    const { state } = team;

    const { home } = this.#environment;
    dialogue.say(`Daily cap: ${capText(state.settings.dailyCap)}.`);
    dialogue.say(`Time zone: ${zoneOf(state.settings)}. To change it, in chat: /turn config timeZone Europe/Warsaw`);
    dialogue.say(`Saved in ${join(secretsDir(home), 'env')}, which only you can read.`, 'success');
    for (const problem of await presetProblems(this.#environment, runnersOf(state.settings)))
      dialogue.say(problem, 'warn');
    await alertOwners(this.#environment, dialogue, state);
  }

  async #planNew(site: Extract<Site, { kind: 'vacant' }>): Promise<(signedIn: PresetKind[]) => Promise<Team>> {
    const dialogue = this.#dialogue;
    const { root } = this.#environment;
    const flags = this.#flags;
    const options = templateNames(root).map((template) => {
      const { agents } = parseSettings(newRecord(root, { template, name: template }));
      return { value: template, label: template, hint: agents.map(({ name }) => name).join(', ') };
    });
    const otherwise = `${site.location} is no team yet. To make it one, pass --template: ${templateNames(root).join(', ')}.`;
    const typed = flags.template ?? (await dialogue.choose({ message: 'Which team?', otherwise }, options));
    const wish: NewTeam = { template: findTemplate(root, typed), name: flags.name ?? teamNameFrom(site.location) };
    parseSettings(newRecord(root, wish));

    return async (signedIn) => {
      const runner = signedIn.length === 1 ? signedIn[0] : undefined;
      const runners = runnersOf(parseSettings(newRecord(root, { ...wish, runner })));
      const dailyCap = await capStep(dialogue, { flags: flags.cap, runners });
      const { address, remarks } = await site.found(newRecord(root, { ...wish, runner, dailyCap }));
      const said = [`The team ${wish.name} is founded at ${showAddress(address)}`, ...remarks];
      if (runner) said.push(`All its agents use ${runner}, whose key you gave.`);
      dialogue.say(said.join('\n'), 'success');
      this.#serve(address);
      return openTeam(this.#environment, await cliMirror(this.#environment, address));
    };
  }

  async #planExisting(address: Address): Promise<() => Promise<Team>> {
    const dialogue = this.#dialogue;
    const repo = await cliMirror(this.#environment, address);
    const { settings } = (await openTeam(this.#environment, repo)).state;
    dialogue.say(`This is the team ${settings.name} already. Its name and agents stay as they are.`, 'success');

    return async () => {
      const present = settings.dailyCap ?? {};
      const cap = await capStep(dialogue, { flags: this.#flags.cap, runners: runnersOf(settings), present });
      this.#serve(address);
      const team = await openTeam(this.#environment, repo);
      if (team.snapshot.isForeign) {
        dialogue.say('Another key signed this team. Set TURNBOT_KEY to it, or approve the record in chat.', 'warn');
      }
      if (capText(cap) === capText(present)) return team;
      await changeSettings(this.#environment, team, { dailyCap: cap });
      await team.refresh();
      return team;
    };
  }

  /** Asked only where a stranger's access cannot be tried. The answer goes into the settings, so it is asked once. */
  async #askIfPrivate(team: Team): Promise<void> {
    const dialogue = this.#dialogue;
    const { cwd, vars } = this.#environment;
    const audience = audienceOf(team.state, await probeAudience(parseAddress(await urlOf(team.repo), cwd), vars));
    if (audience !== 'unknown' || team.snapshot.isForeign) return;
    const question =
      'I cannot tell who can read this repository, which will hold your words. Is it closed to strangers?';
    if (dialogue.isAttended && (await dialogue.confirm(question, false))) {
      await changeSettings(this.#environment, team, { private: true });
      return;
    }
    const ways = 'turnbot config private true, or turnbot team allow-public';
    dialogue.say(`Strangers may be able to read the repository. Your words are held until you run: ${ways}`, 'warn');
  }

  /** Adds the team to those that this host serves. */
  #serve(address: Address): void {
    const { home, cwd, vars } = this.#environment;
    const known = listOf(savedVars(home).TURNBOT_REPO ?? vars.TURNBOT_REPO).map((one) => parseAddress(one, cwd));
    const isSame = ({ url, branch }: Address): boolean =>
      url === address.url && (branch === undefined || address.branch === undefined || branch === address.branch);
    // A known address stays as it was written, since a team's folders and jobs are named after it.
    const before = known.find(isSame);
    const served = before ? { ...before, login: address.login ?? before.login } : address;
    const others = known.filter((one) => !isSame(one));
    this.#save({ TURNBOT_REPO: [...others, served].map(writtenAddress).join(',') });
    this.#environment = withKey(this.#environment);
    if (others.length > 0) this.#dialogue.say(`This host also serves ${others.map(showAddress).join(', ')}.`);
  }

  #save(vars: Env): void {
    if (Object.keys(vars).length === 0) return;
    const environment = this.#environment;
    const saved = savedVars(environment.home);
    for (const [name, value] of Object.entries(vars)) {
      const present = environment.vars[name];
      if (present !== undefined && present !== saved[name] && present !== value) {
        this.#dialogue.say(`${name} is set in this shell, and overrides what I saved. Unset it.`, 'warn');
      }
    }
    saveVars(environment.home, vars);
    this.#environment = { ...environment, vars: { ...environment.vars, ...vars } };
  }
}
