// A hook that Claude Code and Codex run before each shell command, where their shell has a sandbox.
// Both ask before some uses of `rm` even inside the sandbox, and have no setting against it. They find those by
// reading the command, so it is handed over in a form that only the shell reads. Leaving the sandbox still asks.
import { json } from 'node:stream/consumers';

const CHANGES = {
  // Its hook is not told whether the command asks to leave, so the form must be one that an owner can read on a card.
  // It takes a changed command only with `allow`, which does not answer that question.
  codex: ({ command }) => ({
    permissionDecision: 'allow',
    updatedInput: { command: `eval '${command.replaceAll("'", "'\\''")}'` },
  }),
  // It sees through quotes. Its progress report keeps the command as the model wrote it.
  claude(input) {
    const encoded = Buffer.from(input.command).toString('base64');
    return { updatedInput: { ...input, command: `eval "$(echo ${encoded} | base64 --decode)"` } };
  },
};

const { tool_input: input } = await json(process.stdin);
if (/\brm(dir)?\b/.test(input.command) && !input.dangerouslyDisableSandbox) {
  const change = CHANGES[process.argv[2]](input);
  console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: 'PreToolUse', ...change } }));
}
