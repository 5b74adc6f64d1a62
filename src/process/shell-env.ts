type Env = Record<string, string>;

/** What tells a program where it is, and how to speak. */
const BASICS = /^(PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|TMPDIR|LANG|LANGUAGE|LC_[A-Z]+|NO_COLOR|TURNBOT_AGENT)$/;
/** Where toolchains are, and which of their versions is meant. */
const TOOLCHAINS =
  /^((NVM|FNM|SDKMAN|ASDF|ASDF_DATA|MISE_DATA)_DIR|(PYENV|RBENV|NODENV)_(ROOT|VERSION)|(RUSTUP|VOLTA|JAVA|ANDROID|GEM)_HOME|RUSTUP_TOOLCHAIN|GOROOT|DOTNET_ROOT|GEM_PATH|VIRTUAL_ENV|CONDA_PREFIX|LD_LIBRARY_PATH)$/;
const CERTIFICATES = /^(SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE)$/;

/** The variables that a model's shell or a gate script may see. Any other could hold a secret. */
export function shellEnv(env: Env): Env {
  const isAllowed = (name: string): boolean => [BASICS, TOOLCHAINS, CERTIFICATES].some((names) => names.test(name));
  return Object.fromEntries(Object.entries(env).filter(([name]) => isAllowed(name)));
}
