import { randomUUID } from 'node:crypto';
import {
  DefaultRestOptions,
  DiscordAPIError,
  HTTPError,
  RateLimitError,
  REST,
  RESTJSONErrorCodes,
  type RESTOptions,
  type RequestData,
  RequestMethod,
  type ResponseLike,
  type RouteLike,
} from 'discord.js';
import { z } from 'zod';
import { assuredFetch } from '../assured-fetch.ts';
import { type Assure, ChatError, type ChatFault } from '../port.ts';

export interface Credentials {
  token: string;
  apiUrl?: string;
}

type Call = (route: RouteLike, request?: RequestData, assure?: Assure) => Promise<unknown>;

/** Discord's REST API. Each call is one request, and throws only `ChatError`. */
export type Api = Record<'get' | 'post' | 'put' | 'patch' | 'delete', Call>;

/** A 4xx. It leaves out the SDK's own error, whose URL can hold the token of a webhook or an interaction. */
export class Refusal extends ChatError {
  readonly status: number;
  readonly code: number | string;

  constructor(error: DiscordAPIError) {
    super(faultOf(error.code), `Discord answered: ${error.message} (${error.code})`);
    this.status = error.status;
    this.code = error.code;
  }
}

/** When the headers say that a bucket is empty, a wait up to this long is cheaper than failing the call. */
const LONGEST_PAUSE_MS = 5000;
const rateLimitBody = z.object({ retry_after: z.number() });
/** Only a header gets through the SDK to `makeRequest`. This one names the request's `assure`, and is not sent. */
const TICKET = 'x-turnbot-ticket';
const assurances = new Map<string, Assure>();

export function restOptions({ apiUrl }: Credentials): Partial<RESTOptions> {
  return { api: apiUrl?.replace(/\/+$/, '') ?? DefaultRestOptions.api, retries: 0, handlerSweepInterval: 60_000 };
}

export function createApi(credentials: Credentials): Api {
  return apiOver(credentials, {
    makeRequest: requestOnce,
    rejectOnRateLimit: (limit) => limit.timeToReset > LONGEST_PAUSE_MS,
  });
}

/** Interactions are exempt from the global limit, and no outbox retries them, so here the SDK sits out a 429. */
export function createInteractionApi(credentials: Credentials): Api {
  return apiOver(credentials, { globalRequestsPerSecond: Number.POSITIVE_INFINITY });
}

/** Turns a 4xx into `undefined`, for what the bot can do without. */
export async function unlessRefused<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof Refusal && error.status !== 401) return undefined;
    throw error;
  }
}

/** An answer that cannot be read is as good as lost. */
export function readAnswer<T>(schema: z.ZodType<T>, answer: unknown): T {
  const result = schema.safeParse(answer);
  if (result.success) return result.data;
  throw new ChatError({ kind: 'uncertain' }, 'Discord sent an answer of an unknown shape', { cause: result.error });
}

function apiOver(credentials: Credentials, options: Partial<RESTOptions>): Api {
  const rest = new REST({ ...restOptions(credentials), ...options });
  const callWith = (method: RequestMethod): Call => {
    return async (fullRoute, request, assure) => {
      const ticket = randomUUID();
      if (assure) assurances.set(ticket, assure);
      const headers = { ...request?.headers, ...(assure && { [TICKET]: ticket }) };
      try {
        // The SDK forgets its token after any 401.
        return await rest.setToken(credentials.token).request({ ...request, headers, fullRoute, method });
      } catch (error) {
        throw toChatError(error);
      } finally {
        assurances.delete(ticket);
      }
    };
  };
  return {
    get: callWith(RequestMethod.Get),
    post: callWith(RequestMethod.Post),
    put: callWith(RequestMethod.Put),
    patch: callWith(RequestMethod.Patch),
    delete: callWith(RequestMethod.Delete),
  };
}

function send(...[url, init]: Parameters<RESTOptions['makeRequest']>): Promise<ResponseLike> {
  const { [TICKET]: ticket = '', ...headers } = init.headers as Record<string, string>;
  const assure = assurances.get(ticket);
  if (!assure) return DefaultRestOptions.makeRequest(url, init);
  return assuredFetch(url, { ...(init as RequestInit), headers }, assure);
}

/** The SDK repeats a request after a 429 whatever `retries` says, so it never gets to see one. */
async function requestOnce(...request: Parameters<RESTOptions['makeRequest']>): Promise<ResponseLike> {
  const response = await send(...request);
  if (response.status !== 429) return response;
  const isJson = response.headers.get('content-type')?.startsWith('application/json');
  const body = rateLimitBody.safeParse(isJson ? await response.json() : await response.text());
  const seconds = body.data?.retry_after ?? Number(response.headers.get('retry-after') ?? 1);
  throw rateLimited(seconds * 1000);
}

function rateLimited(retryAfterMs: number): ChatError {
  return new ChatError({ kind: 'rate-limited', retryAfterMs: Math.ceil(retryAfterMs) }, 'Discord asks to slow down');
}

function toChatError(error: unknown): ChatError {
  if (error instanceof ChatError) return error;
  if (error instanceof DiscordAPIError) return new Refusal(error);
  if (error instanceof RateLimitError) return rateLimited(error.retryAfter);
  if (error instanceof HTTPError) return new ChatError({ kind: 'uncertain' }, `Discord failed with ${error.status}`);
  return new ChatError({ kind: 'uncertain' }, 'Discord did not answer', { cause: error });
}

function faultOf(code: number | string): ChatFault {
  switch (code) {
    case RESTJSONErrorCodes.UnknownChannel:
    case RESTJSONErrorCodes.MissingAccess:
      return { kind: 'channel-gone' };
    case RESTJSONErrorCodes.UnknownMessage:
      return { kind: 'message-gone' };
    default:
      return { kind: 'refused' };
  }
}
