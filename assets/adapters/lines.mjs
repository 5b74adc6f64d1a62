/** Unlike `node:readline`, ends a line only at a line feed: JSON holds U+2028 and U+2029 unescaped. */
export async function* linesOf(stream) {
  let rest = '';
  for await (const text of stream.setEncoding('utf8')) {
    const lines = text.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop();
    yield* lines.filter((line) => line.trim());
  }
}
