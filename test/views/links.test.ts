import { expect, test } from 'vitest';
import { commitSpan, webPageOf } from '../../src/views/links.ts';

const COMMIT = 'a1b2c3d4'.repeat(5);

test.each([
  ['git@github.com:you/book.git', 'https://github.com/you/book/commit/'],
  ['https://x:secret@github.com/you/book', 'https://github.com/you/book/commit/'],
  ['ssh://git@ssh.github.com:443/you/book.git', 'https://github.com/you/book/commit/'],
  ['git@gitlab.example.org:press/books/book.git', 'https://gitlab.example.org/press/books/book/-/commit/'],
  ['git@bitbucket.org:you/book.git', 'https://bitbucket.org/you/book/commits/'],
])('a commit on %s is a link', (remote, page) => {
  expect(commitSpan(COMMIT, webPageOf(remote))).toEqual({ kind: 'link', text: 'a1b2c3d', url: page + COMMIT });
});

test.each(['/srv/github/book.git', 'git@example.org:github/book.git'])('a commit on %s is not', (remote) => {
  expect(commitSpan(COMMIT, webPageOf(remote))).toEqual({ kind: 'code', text: 'a1b2c3d' });
});
