// Stands between Codex's ACP adapter and Codex on a host without a sandbox, and makes every command ask first.
// Codex has that policy for a turn, but neither its settings nor the adapter's modes can choose it.
import { spawn } from 'node:child_process';
import { linesOf } from './lines.mjs';

const codex = spawn(process.execPath, process.argv.slice(2), { stdio: ['pipe', 'inherit', 'inherit'] });
codex.on('exit', (code) => process.exit(code ?? 1));

for await (const line of linesOf(process.stdin)) {
  const message = JSON.parse(line);
  if (message.method === 'turn/start') {
    Object.assign(message.params, { approvalPolicy: 'untrusted', sandboxPolicy: { type: 'dangerFullAccess' } });
  }
  codex.stdin.write(`${JSON.stringify(message)}\n`);
}
codex.stdin.end();
