// An ACP program that runs a script for each prompt, in place of a model. It imports no SDK, so it starts at once.
//
//   node scripted-acp.mjs <script.mjs> [--bare | --load | --models]
//
// The script's default export is an async function that takes the object made by `stage` below.
// With --bare the program offers only what the protocol requires; --load adds `session/load` to that.
// With --models it offers its models in the older way, and no effort.
// With RESUME_ERROR set, resuming a session fails with that code.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { request as httpRequest } from 'node:http';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { linesOf } from '../../assets/adapters/lines.mjs';

const [scriptPath, flag] = process.argv.slice(2);
const { default: script } = await import(pathToFileURL(resolve(scriptPath)).href);
const sessionsDir = join(homedir(), 'scripted-sessions');
const MODELS = ['plain', 'clever'];
const awaitedAnswers = new Map();
let session;
let running;

const rpcError = (code, message, data) => Object.assign(new Error(message), { code, data });
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const report = (update) => send({ method: 'session/update', params: { sessionId: session.id, update } });
const say = (text) => report({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
const step = (title) => report({ sessionUpdate: 'tool_call', toolCallId: randomUUID(), title, status: 'completed' });
const textOf = (blocks) => blocks.map((block) => block.text).join('\n');

function save() {
  const file = join(sessionsDir, session.id);
  mkdirSync(sessionsDir, { recursive: true });
  writeFileSync(`${file}.new`, JSON.stringify({ prompts: session.prompts, costUsd: session.costUsd }));
  renameSync(`${file}.new`, file);
}

function open({ cwd, mcpServers, systemPrompt }, state) {
  const instruction = systemPrompt && textOf(systemPrompt.content);
  session = { cwd, mcpServers, systemPrompt: instruction, model: 'plain', effort: 'low', ...state };
  if (flag !== '--models') return flag ? {} : { configOptions: configOptions() };
  const availableModels = MODELS.map((modelId) => ({ modelId, name: modelId }));
  return { models: { availableModels, currentModelId: session.model } };
}

/** Only the clever model has a high effort. */
function configOptions() {
  const select = (id, category, values) => {
    const options = values.map((value) => ({ value, name: value }));
    return { id, name: id, category, type: 'select', currentValue: session[id], options };
  };
  const efforts = session.model === 'clever' ? ['low', 'high'] : ['low'];
  return [select('model', 'model', MODELS), select('effort', 'thought_level', efforts)];
}

function reopen(params) {
  if (process.env.RESUME_ERROR) throw rpcError(Number(process.env.RESUME_ERROR), 'Not now');
  const file = join(sessionsDir, params.sessionId);
  if (!existsSync(file)) throw rpcError(-32002, 'Resource not found');
  return open(params, { ...JSON.parse(readFileSync(file, 'utf8')), id: params.sessionId, isResumed: true });
}

const named = (pairs) => Object.fromEntries(pairs.map(({ name, value }) => [name, value]));

async function overHttp({ url, headers }, message) {
  const accepted = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  const post = httpRequest(url, { method: 'POST', agent: false, headers: { ...accepted, ...named(headers) } });
  const [response] = await once(post.end(message), 'response');
  const body = await readText(response);
  if (response.statusCode !== 200) throw new Error(`The team's server answered ${response.statusCode}: ${body}`);
  return [...body.matchAll(/^data: ?(\S[^\n]*)/gm)].at(-1)?.[1] ?? body;
}

async function overStdio({ command, args, env }, message) {
  const server = spawn(command, args, { env: { ...process.env, ...named(env) }, stdio: ['pipe', 'pipe', 'inherit'] });
  server.stdin.write(`${message}\n`);
  const { value: answer } = await linesOf(server.stdout).next();
  server.stdin.end();
  return answer;
}

async function call(name, args = {}, serverName = 'team') {
  step(`mcp__${serverName}__${name}`);
  const server = session.mcpServers.find((each) => each.name === serverName);
  const message = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args } });
  const { result, error } = JSON.parse(await (server.url ? overHttp : overStdio)(server, message));
  return error ? { text: error.message, isError: true } : { text: textOf(result.content), isError: !!result.isError };
}

async function askPermission({ kind, command, path, url, title = command ?? path ?? kind }) {
  const id = randomUUID();
  const locations = [path ?? []].flat().map((each) => ({ path: each }));
  const rawInput = (command || url) && { command, url };
  report({ sessionUpdate: 'tool_call', toolCallId: id, kind, title: String(title), locations, rawInput });
  const options = ['allow_always', 'allow_once', 'reject_once'].map((name) => ({ optionId: name, name, kind: name }));
  const params = { sessionId: session.id, toolCall: { toolCallId: id }, options };
  send({ id, method: 'session/request_permission', params });
  const answer = await new Promise((settle) => awaitedAnswers.set(id, settle));
  return answer?.outcome.optionId === 'allow_once';
}

/** Throws, so that the script stops where it fails. `resetsAt` is in milliseconds since the epoch. */
function fail(kind, { resetsAt } = {}) {
  const errors = {
    limit: rpcError(-32003, 'Quota exceeded', resetsAt && { resetsAt: new Date(resetsAt).toISOString() }),
    login: rpcError(-32000, 'Authentication required'),
    credit: rpcError(-32603, 'Internal error: Credit balance is too low', { errorKind: 'billing_error' }),
    overflow: rpcError(-32603, 'Internal error: Prompt is too long'),
    error: rpcError(-32603, 'Internal error: The scripted program failed'),
  };
  say(errors[kind].message);
  throw errors[kind];
}

function stage(prompt, run) {
  const { cwd, isResumed, systemPrompt, model, effort } = session;
  return {
    ...{ prompt, cwd, isResumed, systemPrompt, model, effort, call, say, step, askPermission, fail },
    /** The prompts that this session had before this one: 0 for its first. */
    turn: session.prompts,
    cancelled: run.cancelled,
    steered: () => new Promise((take) => (run.unread.length > 0 ? take(run.unread.shift()) : run.readers.push(take))),
    usage({ tokens, costUsd }) {
      run.tokens = (run.tokens ?? 0) + tokens;
      if (costUsd === undefined) return;
      session.costUsd += costUsd;
      save();
      const cost = { amount: session.costUsd, currency: 'USD' };
      report({ sessionUpdate: 'usage_update', used: tokens, size: 200_000, cost });
    },
  };
}

async function prompt(params) {
  const run = { unread: [], readers: [] };
  run.cancelled = new Promise((settle) => {
    run.cancel = settle;
  });
  running = run;
  const given = stage(textOf(params.prompt), run);
  session.prompts += 1;
  save();
  try {
    // The script hears of a cancellation first, and has until the next tick to take its leave.
    const stopped = run.cancelled.then(() => new Promise(setImmediate));
    await Promise.race([script(given), stopped]);
    const usage = run.tokens && { totalTokens: run.tokens, inputTokens: run.tokens, outputTokens: 0 };
    return { stopReason: run.isCancelled ? 'cancelled' : 'end_turn', usage };
  } finally {
    running = undefined;
  }
}

const fullOffer = {
  agentCapabilities: { mcpCapabilities: { http: true }, sessionCapabilities: { resume: {}, systemPrompt: {} } },
  _meta: { steering: { supported: true } },
};
const offers = { '--bare': {}, '--models': {}, '--load': { agentCapabilities: { loadSession: true } } };

const methods = {
  initialize: () => ({ protocolVersion: 1, ...(offers[flag] ?? fullOffer) }),
  'session/new': (params) => {
    const opened = open(params, { id: randomUUID(), isResumed: false, prompts: 0, costUsd: 0 });
    return { sessionId: session.id, ...opened };
  },
  'session/resume': reopen,
  'session/load': (params) => {
    const opened = reopen(params);
    say('Replayed history.');
    return opened;
  },
  'session/set_config_option': ({ configId, value }) => {
    const { options } = configOptions().find(({ id }) => id === configId);
    if (!options.some((option) => option.value === value)) throw rpcError(-32602, `No ${value}`);
    session[configId] = value;
    return { configOptions: configOptions() };
  },
  'session/set_model': ({ modelId }) => {
    session.model = modelId;
    return {};
  },
  'session/prompt': prompt,
  'session/cancel': () => {
    if (!running) return;
    running.isCancelled = true;
    running.cancel();
  },
  '_session/steering': (params) => {
    if (!running) return { outcome: 'promptRequired' };
    const reader = running.readers.shift();
    if (reader) reader(textOf(params.prompt));
    else running.unread.push(textOf(params.prompt));
    return { outcome: 'injected' };
  },
};

async function receive(line) {
  const { id, method, params, result } = JSON.parse(line);
  if (!method) return awaitedAnswers.get(id)?.(result);
  try {
    if (!methods[method]) throw rpcError(-32601, 'Method not found');
    const answer = await methods[method](params);
    if (id !== undefined) send({ id, result: answer });
  } catch (error) {
    const code = typeof error.code === 'number' ? error.code : -32603;
    if (id !== undefined) send({ id, error: { code, message: error.message, data: error.data } });
  }
}

for await (const line of linesOf(process.stdin)) void receive(line);
process.exit(0);
