import { stripVTControlCharacters } from 'node:util';
import type { GitResult } from './git.ts';

/** The remote could not be reached, or takes nothing. The message gives its words, and what to do if that is known. */
export class RemoteError extends Error {}

/** The remote answered, and has no such ref. */
export class MissingRefError extends RemoteError {}

const WORDS_CHARS = 600;

/** The first that fits is given. */
const ADVICE: [RegExp, string][] = [
  [
    /does not support --atomic/,
    'It cannot move two refs in one push, which the bot needs. Use a host that takes atomic pushes, such as GitHub, GitLab or Gitea.',
  ],
  [
    /read[ -]only (key|access)|key .{0,60}read[ -]only|Permission to \S+ denied|not allowed to (push|upload) code to this project|write access .{0,30}not granted/i,
    "turnbot's key or account may read it but not push. Give it write access.",
  ],
  [/`?workflows?`? (scope|permission)/, "To let agents change workflows, give turnbot's token that right."],
  [
    /could not read (Username|Password)|Authentication failed|Permission denied \(|error: 401/,
    'It asks for a password or key that turnbot does not have. Set up an SSH key or a git credential helper, or put a token in the URL.',
  ],
  [/Host key verification/, 'Its SSH host is not known yet. Connect to it once with ssh and accept its key.'],
  [/currently checked out/, 'It is a working folder. Use a bare repository: `turnbot init` in that folder makes one.'],
  [/protected branch/i, 'Let turnbot push to this branch, or give the team another with #branch.'],
  [
    /\.lock': File exists/,
    'A git command that was killed left that lock file behind. Delete it, and turnbot carries on.',
  ],
  [/couldn't find remote ref refs\/heads/, 'It has no such branch. Check the name after #, or push the branch first.'],
  [
    /No space left|Read-only file system|unable to (write|create)/,
    'A disk is full or read-only. Make room, and turnbot carries on.',
  ],
  [
    /no answer within|resolve host|connect to|unreachable|timed out|Connection (refused|reset|closed)|not appear to be a git|repository .*not found/i,
    'Check the address and the network.',
  ],
];

/** Progress, and what git adds to every failure. */
const NOISE =
  /^((Enumerating|Counting|Compressing|Writing|Receiving|Unpacking) objects|Resolving deltas|Delta compression|Total \d|Checking connectivity|To |Done$|hint:|failed to push some refs|atomic push failed|Could not read from remote repository|Please make sure you have the correct|and the repository exists|the remote end hung up|Warning: Permanently added|[-=*\s]*$)/;

/** Git gives these reasons for a ref that failed with another one, or on a remote that has trouble of its own. */
const NO_VERDICT =
  /atomic|fail(ed|ure)\b(?! to pass)|cannot lock|unpacker error|unable to|missing necessary|checked out|incorrect old|already exists|server error|time(d )?out|try again/i;
/** These come before any ref is looked at. */
const REFUSED_PACK = /fsck error|pack exceeds maximum allowed size|HTTP 413|error: 413/;

function rejections(stdout: string): string[] {
  return Array.from(stdout.matchAll(/^!\t\S+\t\[remote rejected\] \((.*)\)$/gm), ([, reason = '']) => reason);
}

/** What the forge and git said, in one line. */
function wordsOf({ stdout, stderr }: GitResult): string {
  const lines = stripVTControlCharacters(stderr)
    .split(/[\r\n]+/)
    .map((line) => line.replace(/^(remote: ?)?\s*((error|fatal):)?/i, '').trim());
  const reasons = rejections(stdout).filter((reason) => !reason.startsWith('atomic'));
  const said = [...new Set(lines.filter((line) => !NOISE.test(line)))].join(' ');
  const words = said.length > WORDS_CHARS ? `${said.slice(0, WORDS_CHARS)}…` : said;
  const [reason] = reasons.filter((one) => !words.includes(one));
  return reason && words ? `${words} (${reason})` : (reason ?? (words || 'no reason given'));
}

function explained(result: GitResult): string {
  const advice = ADVICE.find(([sign]) => sign.test(`${result.stderr}\n${result.stdout}`))?.[1];
  return advice ? `“${wordsOf(result)}” ${advice}` : `“${wordsOf(result)}”`;
}

/** Why the forge turned this push down for its content or by a rule. Undefined for any other failure. */
export function refusalOf(result: GitResult): string | undefined {
  const isRefused = REFUSED_PACK.test(result.stderr) || rejections(result.stdout).some((one) => !NO_VERDICT.test(one));
  return isRefused ? explained(result) : undefined;
}

/** The first sentence goes into the bot's own bookkeeping, so it holds none of the words that a forge has refused. */
export function remoteError(result: GitResult): RemoteError {
  const Kind = result.stderr.includes("couldn't find remote ref") ? MissingRefError : RemoteError;
  return new Kind(`The team's repository cannot be used. The reason: ${explained(result)}`);
}
