import { cliMirror } from '../../host/cli-mirror.ts';
import type { Environment } from '../../host/environment.ts';
import { type Address, showAddress } from '../../record/address.ts';
import { RecordError } from '../../record/layout.ts';
import { audienceOf, probeAudience } from '../../record/publicity.ts';
import { fetchTip, type Repository } from '../../record/remote.ts';
import { reasonOf } from '../../rules/reason.ts';
import type { Team } from '../../team/team.ts';
import { plural } from '../../views/numbers.ts';
import { openTeam } from '../open-team.ts';
import { checkPushAccess } from './push-access.ts';
import { failed, passed, type Verdict, warned } from './verdict.ts';

function checkRecord({ snapshot, state, key }: Team): Verdict {
  const { name, agents } = state.settings;
  const check = `Record of ${name}`;
  if (snapshot.isForeign || (state.isSigned && key === undefined)) {
    const fix = 'Set TURNBOT_KEY to that key. If it is lost, start the bot and approve the record in chat.';
    return failed(check, 'It is signed with a key that this host does not have.', fix);
  }
  if (state.broken) return failed(check, `${state.broken.reason}.`, 'turnbot team repair');
  if (state.proposal?.problem) {
    return failed(
      check,
      `The pushed settings are invalid: ${state.proposal.problem}`,
      'Correct them, or: turnbot team repair',
    );
  }
  if (state.proposal) {
    return warned(check, 'Pushed settings are waiting for an owner.', 'turnbot team approve, or turnbot team repair');
  }
  const signing = state.isSigned ? 'signed' : 'not signed until the bot starts';
  return passed(check, `${plural(agents.length, 'agent')}, ${signing}`);
}

async function checkPrivacy({ vars }: Environment, address: Address, { state }: Team): Promise<Verdict[]> {
  const audience = state.mayBePublic ? 'trusted' : audienceOf(state, await probeAudience(address, vars));
  const outcome = 'so your replies and orders are not recorded.';
  if (audience === 'unknown') {
    const fix = 'If strangers cannot read it: turnbot config private true';
    return [warned('Privacy', `I cannot tell who can read the repository, ${outcome}`, fix)];
  }
  const fix = 'Make it private, or: turnbot team allow-public';
  return audience === 'anyone' ? [warned('Privacy', `Anyone can read the repository, ${outcome}`, fix)] : [];
}

/** `team` is absent if its record cannot be read. */
export async function checkTeam(
  environment: Environment,
  address: Address,
): Promise<{ verdicts: Verdict[]; team?: Team }> {
  let repo: Repository;
  try {
    repo = await cliMirror(environment, address);
    await fetchTip(repo);
  } catch (error) {
    const fix = `Make this work as the bot's user, with no prompt: git ls-remote ${address.url}`;
    return { verdicts: [failed('Repository', reasonOf(error), fix)] };
  }
  const verdicts = [passed('Repository', showAddress(address)), ...(await checkPushAccess(repo))];
  try {
    const team = await openTeam(environment, repo);
    return { team, verdicts: [...verdicts, checkRecord(team), ...(await checkPrivacy(environment, address, team))] };
  } catch (error) {
    if (!(error instanceof RecordError)) throw error;
    return { verdicts: [...verdicts, failed('Record', error.message, 'Correct that in a clone, and push it.')] };
  }
}
