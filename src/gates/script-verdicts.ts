import { hasSandbox } from '../process/sandbox.ts';
import { withCheckout } from '../record/export-tree.ts';
import type { Oid } from '../record/objects.ts';
import { diffCommits } from '../record/trees.ts';
import { outsideRecord } from '../record/work.ts';
import type { Finding } from './finding.ts';
import type { GateScript, Submission } from './run.ts';
import { type GateScriptOptions, runGateScripts } from './scripts.ts';

/** How this host runs a team's gate scripts. */
export interface ScriptHost {
  surroundings(): Pick<GateScriptOptions, 'env' | 'confinement'>;
  redact(text: string): string;
  registry?: string;
  withoutSandbox: 'run' | 'skip' | 'fail';
}

interface Verdict {
  /** The script and its arguments. */
  call: string;
  tip: Oid;
  findings: Finding[];
}

const NO_SANDBOX: Finding = {
  gate: 'scripts',
  message:
    'this host has no sandbox for gate scripts. An owner must install bubblewrap, or set unsandboxedGates: true in config.yaml',
  subject: 'sandbox',
};

function changedFiles({ changes }: Submission): string[] {
  return changes.filter(({ after }) => after).map(({ path }) => path);
}

function callOf(script: GateScript, submission: Submission): string {
  return JSON.stringify([script.oid, submission.state.settings.gates.timeoutMs, changedFiles(submission)]);
}

/** What the gate scripts have said of one hand-in. A script runs again only if a file that it reads has changed. */
export class ScriptVerdicts {
  /** How often scripts were started. */
  rounds = 0;
  /** This host cannot confine scripts, and leaves them to the bot. */
  hasSkipped = false;
  readonly #host: ScriptHost;
  readonly #signal: AbortSignal | undefined;
  readonly #verdicts = new Map<string, Verdict>();

  constructor(host: ScriptHost, signal?: AbortSignal) {
    this.#host = host;
    this.#signal = signal;
  }

  /** The scripts that have not judged this work yet. */
  async due(submission: Submission): Promise<GateScript[]> {
    const due: GateScript[] = [];
    for (const script of submission.scripts) {
      const known = this.#verdicts.get(script.name);
      const since = known && outsideRecord(await diffCommits(submission.repo.objects, known.tip, submission.tip));
      if (known?.call !== callOf(script, submission) || since?.some(({ path }) => script.reads(path))) due.push(script);
    }
    return due;
  }

  async findings(submission: Submission): Promise<Finding[]> {
    const { withoutSandbox } = this.#host;
    const due = await this.due(submission);
    if (due.length > 0 && withoutSandbox !== 'run' && !(await hasSandbox())) {
      this.hasSkipped = withoutSandbox === 'skip';
      return this.hasSkipped ? [] : [NO_SANDBOX];
    }
    if (due.length > 0) await this.#run(due, submission);
    return submission.scripts.flatMap(({ name }) => this.#verdicts.get(name)?.findings ?? []);
  }

  async #run(due: GateScript[], submission: Submission): Promise<void> {
    const { repo, state, order, tip } = submission;
    const scripts = await Promise.all(
      due.map(async ({ name, oid }) => ({ name, bytes: await repo.objects.read(oid) })),
    );
    const { surroundings, redact, registry } = this.#host;
    const { env, confinement: host } = surroundings();
    // The checkout borrows its git objects.
    const confinement = { ...host, visible: [...(host.visible ?? []), repo.objects.dir] };
    const options = {
      env,
      confinement,
      redact,
      registry,
      scripts,
      agent: order.agent,
      order: order.id,
      signal: this.#signal,
    };
    const { timeoutMs } = state.settings.gates;
    const findings = await withCheckout(repo, tip, (dir) =>
      runGateScripts({ ...options, dir, changed: changedFiles(submission), timeoutMs }),
    );
    this.rounds += 1;
    for (const script of due) {
      const own = findings.filter(({ gate }) => gate === script.name);
      this.#verdicts.set(script.name, { call: callOf(script, submission), tip, findings: own });
    }
  }
}
