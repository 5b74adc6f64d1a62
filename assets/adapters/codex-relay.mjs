// Stands between Codex's ACP adapter and Codex, and makes the two choices that neither has a setting for.
import { spawn } from 'node:child_process';
import { linesOf } from './lines.mjs';

const codex = spawn(process.execPath, process.argv.slice(2), { stdio: ['pipe', 'inherit', 'inherit'] });
codex.on('exit', (code) => process.exit(code ?? 1));

for await (const line of linesOf(process.stdin)) {
  const message = JSON.parse(line);
  // The adapter has a model name each session in a passing thread, and reports none of its tokens.
  // When that thread cannot start, it takes the first words of the prompt.
  if (message.method === 'thread/start' && message.params.ephemeral) message.params.modelProvider = 'none';
  // On a host without a sandbox, every command must ask first.
  if (message.method === 'turn/start' && process.env.CODEX_ALWAYS_ASKS) {
    Object.assign(message.params, { approvalPolicy: 'untrusted', sandboxPolicy: { type: 'dangerFullAccess' } });
  }
  codex.stdin.write(`${JSON.stringify(message)}\n`);
}
codex.stdin.end();
