import {
  type Logger,
  LogLevel,
  WebAPIHTTPError,
  WebAPIPlatformError,
  WebAPIRateLimitedError,
  WebClient,
  type WebClientOptions,
} from '@slack/web-api';
import { reasonOf } from '../../rules/reason.ts';
import { assuredFetch } from '../assured-fetch.ts';
import { type Assure, ChatError, type ChatFault } from '../port.ts';

export const CALL_TIMEOUT_MS = 15_000;
export const FILE_TIMEOUT_MS = 120_000;

const CHANNEL_GONE = new Set(['channel_not_found', 'is_archived', 'not_in_channel', 'is_inactive']);
const MESSAGE_GONE = new Set(['message_not_found', 'thread_not_found', 'cant_update_message', 'edit_window_closed']);
const UNCERTAIN = new Set(['internal_error', 'fatal_error', 'service_unavailable', 'request_timeout']);
const RATE_LIMITED = new Set(['ratelimited', 'rate_limited']);

const ignore = (): void => undefined;

/** Left alone, the SDK prints to the console. What it would print also reaches us as an error or an event. */
export const silentLogger: Logger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  setLevel: ignore,
  setName: ignore,
  getLevel: () => LogLevel.ERROR,
};

/** A new object each time, because the SDK writes into it. */
export function clientOptions(apiUrl: string | undefined, timeoutMs = CALL_TIMEOUT_MS): WebClientOptions {
  return {
    slackApiUrl: apiUrl ?? 'https://slack.com/api/',
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    timeout: timeoutMs,
    logger: silentLogger,
  };
}

export function createClient(token: string, apiUrl: string | undefined, timeoutMs?: number): WebClient {
  return new WebClient(token, clientOptions(apiUrl, timeoutMs));
}

/** The SDK takes a `fetch` for each client and not for each call, and a client costs next to nothing. */
export function createAssuredClient(token: string, apiUrl: string | undefined, assure: Assure): WebClient {
  return new WebClient(token, { ...clientOptions(apiUrl), fetch: (url, init = {}) => assuredFetch(url, init, assure) });
}

/** Slack's own word for a refusal, such as `name_taken`. */
export function errorCode(error: unknown): string | undefined {
  if (error instanceof ChatError) return errorCode(error.cause);
  if (!(error instanceof WebAPIPlatformError)) return undefined;
  // The SDK puts the whole body here when it is not JSON, as with a proxy's error page.
  return /^\w+$/.test(error.data.error) ? error.data.error : undefined;
}

function faultOf(error: unknown): ChatFault {
  if (error instanceof WebAPIRateLimitedError) return { kind: 'rate-limited', retryAfterMs: error.retryAfter * 1000 };
  if (error instanceof WebAPIHTTPError && error.statusCode < 500) return { kind: 'refused' };
  const code = errorCode(error);
  if (code === undefined || UNCERTAIN.has(code)) return { kind: 'uncertain' };
  if (RATE_LIMITED.has(code)) return { kind: 'rate-limited', retryAfterMs: 30_000 };
  if (CHANNEL_GONE.has(code)) return { kind: 'channel-gone' };
  if (MESSAGE_GONE.has(code)) return { kind: 'message-gone' };
  return { kind: 'refused' };
}

export function chatError(what: string, error: unknown): ChatError {
  if (error instanceof ChatError) return error;
  const reason = errorCode(error) ?? reasonOf(error);
  return new ChatError(faultOf(error), `Could not ${what} in Slack: ${reason}`, { cause: error });
}

export function isTemporary(error: unknown): boolean {
  const { kind } = error instanceof ChatError ? error.fault : faultOf(error);
  return kind === 'rate-limited' || kind === 'uncertain';
}

export async function attempt<T>(what: string, call: Promise<T>): Promise<T> {
  try {
    return await call;
  } catch (error) {
    throw chatError(what, error);
  }
}

/** Resolves with nothing when Slack answers with one of these codes. */
export async function unless<T>(codes: string[], call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (codes.includes(errorCode(error) ?? '')) return undefined;
    throw error;
  }
}
