// The real Claude Code and Codex, started in a clone as their user would, against the scripted model.
import { spawn } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { onTestFailed, onTestFinished } from 'vitest';
import { shellWord } from '../../src/process/shell-word.ts';
import { type Clone, Program, put } from '../support/world.ts';

type Env = Record<string, string>;

const QUIET: Env = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
  DISABLE_TELEMETRY: '1',
  DISABLE_ERROR_REPORTING: '1',
  DISABLE_AUTOUPDATER: '1',
  DISABLE_GROWTHBOOK: '1',
  ENABLE_CLAUDEAI_MCP_SERVERS: 'false',
  NO_BROWSER: '1',
  AWS_EC2_METADATA_DISABLED: 'true',
  METADATA_SERVER_DETECTION: 'none',
};

const CODEX_FEATURES_OFF = [
  'plugins',
  'remote_plugin',
  'apps',
  'tool_suggest',
  'in_app_updates',
  'daemon_updates',
  'api_key_model_discovery',
  'skill_mcp_dependency_install',
];

function packagesOf(kind: 'claude' | 'codex'): string {
  const adapters = process.env.TURNBOT_TEST_ADAPTERS;
  if (!adapters) throw new Error('Start these tests with: npm run test:agents');
  const [folder] = readdirSync(adapters).filter((name) => name.startsWith(`${kind}-`));
  return join(adapters, folder, 'node_modules');
}

function homeOf({ dir }: Clone): string {
  return `${dir}-user`;
}

function start(clone: Clone, env: Env, [program, ...args]: string[]): Program {
  const all = { PATH: process.env.PATH, HOME: homeOf(clone), USER: 'ada', TERM: 'xterm', ...QUIET, ...env };
  const started = new Program(spawn(program, args, { cwd: clone.dir, env: all }));
  onTestFailed(() => console.error(started.stdout.slice(-4000), started.stderr.slice(-4000)));
  onTestFinished(async () => void (await started.stop()));
  return started;
}

/** For a user who has been through Claude Code's first questions, and trusts the folder. */
export function claudeIn(clone: Clone, modelEnv: Env) {
  const binary = join(packagesOf('claude'), `@anthropic-ai/claude-agent-sdk-linux-${process.arch}`, 'claude');
  const answers = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [modelEnv.ANTHROPIC_API_KEY.slice(-20)], rejected: [] },
    projects: { [clone.dir]: { hasTrustDialogAccepted: true } },
  };
  put(join(homeOf(clone), '.claude.json'), JSON.stringify(answers));
  const env = { ...modelEnv, CLAUDE_CODE_MAX_RETRIES: '0', CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: 'false' };
  // In this mode every tool that no rule allows is asked about.
  const command = [binary, '--permission-mode', 'default'];
  return {
    inTerminal(...args: string[]): Program {
      const line = `stty cols 200 rows 50; exec ${[...command, ...args].map(shellWord).join(' ')}`;
      return start(clone, env, ['script', '--quiet', '--return', '--command', line, '/dev/null']);
    },
    /** All that it has saved of its conversations. */
    transcripts(): string {
      const folder = join(homeOf(clone), '.claude/projects');
      const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) =>
        file.endsWith('.jsonl'),
      );
      return files.map((file) => readFileSync(join(folder, file), 'utf8')).join('');
    },
    printing: (prompt: string) => start(clone, env, [...command, '-p', prompt]).result(),
  };
}

/** For a user who trusts the folder. `codex exec` refuses whatever would need an approval. */
export function codexIn(clone: Clone, modelEnv: Env) {
  const script = join(packagesOf('codex'), '@openai/codex/bin/codex.js');
  const url = modelEnv.OPENAI_BASE_URL;
  const config = {
    model_provider: 'scripted',
    model_providers: {
      scripted: { name: 'Scripted', base_url: url, env_key: 'OPENAI_API_KEY', wire_api: 'responses' },
    },
    chatgpt_base_url: url,
    openai_base_url: url,
    web_search: 'disabled',
    check_for_update_on_startup: false,
    analytics: { enabled: false },
    feedback: { enabled: false },
    otel: { exporter: 'none', trace_exporter: 'none', metrics_exporter: 'none' },
    features: Object.fromEntries(CODEX_FEATURES_OFF.map((name) => [name, false])),
    projects: { [clone.dir]: { trust_level: 'trusted' } },
  };
  put(join(homeOf(clone), '.codex/config.toml'), stringify(config));
  const env = { OPENAI_API_KEY: modelEnv.OPENAI_API_KEY };
  return {
    exec: (...args: string[]) => start(clone, env, [process.execPath, script, 'exec', ...args]).result(),
  };
}
