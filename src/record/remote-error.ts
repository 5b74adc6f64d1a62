import type { GitResult } from './git.ts';

/** The remote could not be reached, or said no. The message says what to do about it. */
export class RemoteError extends Error {}

const ADVICE: [RegExp, string][] = [
  [
    /could not read (Username|Password)|Authentication failed|Permission denied \(|error: 40[13]/,
    'It asks for a password or key that turnbot does not have. Set up an SSH key or a git credential helper, or put a token in the URL.',
  ],
  [/Permission to \S+ denied/, "turnbot's key or account may read it but not push. Give it write access."],
  [/Host key verification/, 'Its SSH host is not known yet. Connect to it once with ssh and accept its key.'],
  [/currently checked out/, 'It is a working folder. Use a bare repository: `turnbot init` in that folder makes one.'],
  [
    /protected branch|hook declined/,
    'It refuses the push. Let turnbot push to this branch, or give the team another with #branch.',
  ],
  [
    /\.lock': File exists/,
    'A git command that was killed left that lock file behind. Delete it, and turnbot carries on.',
  ],
  [/couldn't find remote ref/, 'It has no such branch. Check the name after #, or push the branch first.'],
  [
    /No space left|unpacker error|unable to (write|create)/,
    'A disk is full or read-only. Make room, and turnbot carries on.',
  ],
  [/./, 'Check the address and the network.'],
];

export function remoteError({ stdout, stderr }: GitResult): RemoteError {
  const said = `${stderr}\n${stdout}`;
  const lines = said.split(/[\r\n]+/).map((line) => line.trim());
  const cause = lines.find((line) => /^(ssh|fatal|remote: error|error: (?!failed to push|atomic)|!)|denied/.test(line));
  const gist = (cause ?? lines[0] ?? '').replace(/^(fatal: |!\t\S+\t)/, '').slice(0, 200);
  const advice = ADVICE.find(([sign]) => sign.test(said))?.[1];
  return new RemoteError(`The team's repository cannot be used (${gist}). ${advice}`);
}
