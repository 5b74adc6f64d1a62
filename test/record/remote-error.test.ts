import { expect, test } from 'vitest';
import { refusalOf, remoteError } from '../../src/record/remote-error.ts';

const rejected = (reason: string) => `To forge\n!\tabc:refs/heads/main\t[remote rejected] (${reason})\nDone\n`;
const PROGRESS =
  'Enumerating objects: 5, done.\nWriting objects:  50% (1/2)\rWriting objects: 100% (2/2), done.\nTotal 2 (delta 0)\n';
const failure = (stderr: string, stdout = '') => ({
  isOk: false,
  stdout,
  stderr: `${PROGRESS}${stderr}\nerror: failed to push some refs to 'forge'\n`,
});

test.each([
  [
    'a rule of GitHub',
    failure(
      'remote: error: GH013: Repository rule violations found for refs/heads/main.   \nremote: \nremote: - Commits must have verified signatures.',
      rejected('push declined due to repository rule violations'),
    ),
    '“GH013: Repository rule violations found for refs/heads/main. - Commits must have verified signatures. (push declined due to repository rule violations)”',
  ],
  [
    'a token without the workflow scope',
    failure(
      '',
      rejected(
        'refusing to allow a Personal Access Token to create or update workflow `ci.yml` without `workflow` scope',
      ),
    ),
    "“refusing to allow a Personal Access Token to create or update workflow `ci.yml` without `workflow` scope” To let agents change workflows, give turnbot's token that right.",
  ],
  [
    'a file that is too large',
    failure(
      'remote: \u001b[31merror\u001b[m: File big.bin is 120.00 MB; this exceeds the limit',
      rejected('pre-receive hook declined'),
    ),
    '“File big.bin is 120.00 MB; this exceeds the limit (pre-receive hook declined)”',
  ],
  [
    'an empty error line before the reason',
    failure(
      'remote: error:\nremote: error: Not allowed to push to protected branch main\nremote: error:',
      rejected('pre-receive hook declined'),
    ),
    '“Not allowed to push to protected branch main (pre-receive hook declined)” Let turnbot push to this branch, or give the team another with #branch.',
  ],
  ['a pack that is too large', failure('error: RPC failed; HTTP 413 curl 22'), '“RPC failed; HTTP 413 curl 22”'],
])("%s is a refusal, in the forge's words and with advice only where it fits", (_name, result, words) => {
  expect(refusalOf(result)).toBe(words);
});

test.each([
  [
    'ERROR: The key you are authenticating with has been marked as read only.',
    '',
    /marked as read only.” .*Give it write access/,
  ],
  ['ssh: connect to host forge port 22: Network is unreachable', '', /unreachable” Check the address and the network/],
  ["fatal: unable to access 'https://forge/': The requested URL returned error: 403", '', /error: 403”$/],
  [
    "remote: error: cannot lock ref 'refs/heads/main': Unable to create 'main.lock': File exists.",
    rejected('failed to update ref'),
    /Delete it/,
  ],
  ['remote: fatal: write error: No space left on device', rejected('unpacker error'), /Make room/],
  ['', rejected('Internal Server Error'), /“Internal Server Error”$/],
])('%s %s is an outage', (stderr, stdout, message) => {
  expect(refusalOf(failure(stderr, stdout))).toBeUndefined();
  expect(remoteError(failure(stderr, stdout)).message).toMatch(message);
});
