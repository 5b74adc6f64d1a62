import type { Env } from '../record/git.ts';
import type { Chat, Diagnosis, Log, Person, VerbSpec } from './port.ts';

/** A chat service, as the `platform.ts` in its folder declares it. Every command loads that file, so it imports no SDK. */
export interface Platform {
  /** Its folder's name. In capitals, it also begins the names of its variables. */
  name: string;
  title: string;
  /** The variables that hold its secrets. It is used if they are set. */
  tokens: string[];
  userId: RegExp;
  /** It gives each event to just one of an app's connections, so that a second bot takes events from the first. */
  splitsEvents: boolean;
  /** What an owner types before a verb. */
  prefixOf(vars: Env): string;
  /** Imports the `driver.ts` beside it. */
  load(): Promise<{ driver: Driver }>;
}

export interface Context {
  /** The host's variables. Outside `setUp`, the platform's tokens are among them. */
  vars: Env;
  verbs: VerbSpec[];
  log: Log;
}

export type Poster = Pick<Chat, 'ensureChannel' | 'post'>;

/** The person who runs `turnbot setup`. If nobody is at the keyboard, a question throws and says what to pass instead. */
export interface Guide {
  say(text: string): void;
  showLink(url: string): void;
  /** Shows a check's outcome. */
  passes(diagnosis: Diagnosis): boolean;
  /** The variable's value if it passes, or else the first pasted one that does. */
  token(name: string, label: string, check: (token: string) => Promise<Diagnosis>): Promise<string>;
  choose(
    question: { message: string; otherwise: string },
    options: { value: string; label: string }[],
  ): Promise<string>;
  /** Resolves once they say that they have done something elsewhere. */
  untilDone(question: string): Promise<void>;
}

/** All that turnbot does with a platform's SDK. */
export interface Driver {
  open(context: Context, stateDir: string): Chat;
  /** For the test alert. It opens no socket, because that would take events away from a running bot. */
  openPoster(context: Context): Promise<Poster>;
  /** Leads through making the app, and returns the variables to save, each of them verified. */
  setUp(context: Omit<Context, 'log'>, guide: Guide): Promise<Env>;
  /** Who could be an owner, the likeliest first. */
  people(vars: Env): Promise<Person[]>;
  /** Given if `people` cannot list everyone: how to ask anyone else for their id. */
  idQuestion?: string;
  /** `channels` are ids. */
  diagnose(vars: Env, channels: string[]): Promise<Diagnosis[]>;
}
