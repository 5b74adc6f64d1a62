import { expect, test } from 'vitest';
import { EXACT_MARK, storedAsAlways, verdictOn } from '../../src/rules/permission-scope.ts';
import { questionCard } from '../../src/views/alerts/questions.ts';
import { plainText } from '../../src/views/card.ts';

function covers(allowed: string, action: string): boolean {
  const verdicts = storedAsAlways(allowed).map((each) => ({ action: each, verdict: 'always' as const }));
  return verdictOn(verdicts, action) !== undefined;
}

test.each([
  ['Fetch: https://example.com/a', 'Fetch: http://EXAMPLE.com?b'],
  ['Fetch: https://example.com/a', 'Connect to: example.com'],
  ['Read: /srv/notes/a.md', 'Read: /srv/notes/deep/b.md /srv/notes/c.md'],
  ['Read: /srv/notes/a.md', 'Search: /srv/notes'],
  [String.raw`Edit: '/srv/Ada'\''s notes/a.md' /srv/b/b.md`, String.raw`Edit: '/srv/Ada'\''s notes/c.md'`],
  ['Edit: /home/ada/a.md', 'Edit: /home/ada/a.md'],
  ['Run: make', 'Run: make'],
])('Always for “%s” covers “%s”', (allowed, action) => {
  expect(covers(allowed, action)).toBe(true);
});

test.each([
  ['Fetch: https://example.com/a', 'Fetch: https://example.com.example.org/a'],
  ['Fetch: https://example.com/a', 'Fetch: https://example.com@example.org/a'],
  ['Fetch: https://example.com/a', 'Fetch: https://example.com:8080/a'],
  ['Fetch: file:///srv/a', 'Fetch: file:///srv/b'],
  ['Read: /srv/notes/a.md', 'Edit: /srv/notes/a.md'],
  ['Read: /srv/notes/a.md', 'Read: /srv/notes-old/a.md'],
  ['Read: /srv/notes/a.md', 'Read: /srv/notes/b.md /srv/c.md'],
  ['Read: /srv/notes/a.md', 'Read: /srv/notes/../c.md'],
  ['Search: /srv/notes', 'Read: /srv/c.md'],
  ['Edit: /srv/notes/a.md', 'Delete: /srv/notes/a.md'],
  ['Edit: /srv/notes/a.md', 'Edit: /srv/notes/.GIT/config'],
  ['Edit: /srv/notes/a.md', `Edit: /srv/notes/link${EXACT_MARK}`],
  ['Edit: /srv/.git/config', 'Edit: /srv/.git/hooks/pre-push'],
  ['Edit: /a.md', 'Edit: /b.md'],
  ['Edit: /home/ada/a.md', 'Edit: /home/ada/b.md'],
  ['Run: make', `Run: make${EXACT_MARK}`],
  ['Run: /srv/bin', 'Run: /srv/bin/other'],
])('Always for “%s” does not cover “%s”', (allowed, action) => {
  expect(covers(allowed, action)).toBe(false);
});

test('a verdict that is stored under an action holds for that action alone', () => {
  const given = { action: 'Edit: /srv/notes/a.md', verdict: 'always' as const };
  expect(verdictOn([given], given.action)).toBe(given);
  expect(verdictOn([given], `${given.action}${EXACT_MARK}`)).toBe(given);
  expect(verdictOn([given], 'Edit: /srv/notes/b.md')).toBeUndefined();
});

test.each([
  ['Edit: /srv/notes/a.md', 'editing anything in /srv/notes and below'],
  ['Run: make', 'exactly this request and no other'],
])('the card for “%s” says that Always covers %s', (text, cover) => {
  const question = { id: 1, kind: 'permission', from: 'author', to: 'owner', text, at: 0 } as const;
  expect(plainText(questionCard({ kind: 'question', question }))).toContain(`"Always" covers ${cover}.`);
});
