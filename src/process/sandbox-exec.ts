// The sandbox of macOS. In its profile the last matching rule wins, and a rule matches only a path without links.
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type ConfinedProgram, type Confinement, type Program, type Rule, rulesOf } from './confinement.ts';

const BASE = [
  '(version 1)',
  '(allow default)',
  // The environment of other processes holds the bot's tokens.
  '(deny sysctl-read (sysctl-name-prefix "kern.procargs"))',
  '(deny process-info*)',
  '(allow process-info* (target same-sandbox))',
];

const STRICT = [
  '(deny network*)',
  '(deny file-write*)',
  '(allow file-write-data (subpath "/dev"))',
  // The here-documents of /bin/sh, and a bare `mktemp`, go to these places whatever TMPDIR says.
  '(allow file-write* (subpath "/private/var/tmp"))',
  '(allow file-write* (regex #"^/private/var/folders/[^/]+/[^/]+/T/tmp[.]"))',
  // Each of these has the system start a program outside the sandbox.
  '(deny lsopen)',
  '(deny appleevent-send)',
  '(deny job-creation)',
  // The keychain, where git keeps its credentials.
  '(deny mach-lookup (global-name "com.apple.SecurityServer"))',
];

/** Paths go in as parameters, so that none is read as profile syntax. */
function linesOf({ access }: Rule, parameter: string, isStrict: boolean): string[] {
  const place = `(subpath (param "${parameter}"))`;
  if (access === 'hidden') {
    // Metadata stays readable, since resolving the path of an inner folder looks at each of its parents.
    return [
      `(deny file-read-data file-read-xattr file-write* file-link ${place})`,
      `(deny network-outbound (remote unix-socket ${place}))`,
    ];
  }
  const lines = [
    `(allow file-read-data file-read-xattr ${place})`,
    `(${access === 'writable' ? 'allow' : 'deny'} file-write* file-link ${place})`,
  ];
  return isStrict ? lines : [...lines, `(allow network-outbound (remote unix-socket ${place}))`];
}

export function withSandboxExec(program: Program, confinement: Confinement): ConfinedProgram {
  const { isStrict = false, writable = [] } = confinement;
  const tempDir = isStrict ? mkdtempSync(join(tmpdir(), 'turnbot-')) : undefined;
  const rules = rulesOf({ ...confinement, writable: tempDir ? [...writable, tempDir] : writable });

  const parameters = rules.flatMap(({ path }, index) => ['-D', `P${index}=${path}`]);
  const places = rules.flatMap((rule, index) => linesOf(rule, `P${index}`, isStrict));
  const profile = [...BASE, ...(isStrict ? STRICT : []), ...places].join('\n');
  return {
    command: ['/usr/bin/sandbox-exec', ...parameters, '-p', profile, '--', ...program.command],
    cwd: program.cwd,
    env: tempDir ? { ...program.env, TMPDIR: tempDir } : program.env,
    tempDir,
  };
}
