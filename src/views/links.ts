import gitUrlParse from 'git-url-parse';
import { shortId } from '../rules/short-id.ts';
import { code, type Span } from './card.ts';

const FORGES = /(^|\.)(github|gitlab|codeberg|bitbucket)\./;
/** What follows a repository's page in the address of a commit. */
const COMMIT_PAGES: Record<string, string> = { gitlab: '-/commit', bitbucket: 'commits' };

/** The repository's web page, if it is on a well-known forge. */
export function webPageOf(remote: string): string | undefined {
  if (remote.startsWith('/') || remote.startsWith('file:')) return undefined;
  try {
    const { resource, full_name: path } = gitUrlParse(remote);
    return FORGES.test(resource) ? `https://${resource.replace(/^(alt)?ssh\./, '')}/${path}` : undefined;
  } catch {
    // Git accepts addresses that are not URLs, and those have no page.
    return undefined;
  }
}

export function commitSpan(commit: string, webPage: string | undefined): Span {
  const text = shortId(commit);
  if (!webPage) return code(text);
  const forge = FORGES.exec(new URL(webPage).hostname)?.[2] ?? '';
  return { kind: 'link', text, url: `${webPage}/${COMMIT_PAGES[forge] ?? 'commit'}/${commit}` };
}
