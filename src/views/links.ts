import gitUrlParse from 'git-url-parse';
import { code, type Span } from './card.ts';

const FORGES = /(^|\.)(github|gitlab)\./;

/** The repository's web page, if it is on GitHub or GitLab. */
export function webPageOf(remote: string): string | undefined {
  if (!/github|gitlab/.test(remote) || remote.startsWith('/') || remote.startsWith('file:')) return undefined;
  try {
    const { resource, full_name: path } = gitUrlParse(remote);
    return FORGES.test(resource) ? `https://${resource.replace(/^(alt)?ssh\./, '')}/${path}` : undefined;
  } catch {
    // Git accepts addresses that are not URLs, and those have no page.
    return undefined;
  }
}

export function commitSpan(commit: string, webPage: string | undefined): Span {
  const text = commit.slice(0, 7);
  if (!webPage) return code(text);
  return {
    kind: 'link',
    text,
    url: `${webPage}${/^https:\/\/[^/]*gitlab/.test(webPage) ? '/-' : ''}/commit/${commit}`,
  };
}
