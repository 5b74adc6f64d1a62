// Amazon Bedrock's streaming call: the events of the Messages API, each in a frame of AWS's event stream.
import { crc32 } from 'node:zlib';
import { anthropic } from './anthropic.mjs';

const HEADERS = { ':message-type': 'event', ':event-type': 'chunk', ':content-type': 'application/json' };
const STRING_TYPE = 7;

function word(value) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

function withChecksum(...parts) {
  const bytes = Buffer.concat(parts);
  return Buffer.concat([bytes, word(crc32(bytes))]);
}

function frame(event) {
  const headers = Buffer.concat(
    Object.entries(HEADERS).flatMap(([name, value]) =>
      [[name.length], name, [STRING_TYPE, 0, value.length], value].map((part) => Buffer.from(part)),
    ),
  );
  const payload = Buffer.from(JSON.stringify({ bytes: Buffer.from(JSON.stringify(event)).toString('base64') }));
  const prelude = withChecksum(word(16 + headers.length + payload.length), word(headers.length));
  return withChecksum(prelude, headers, payload);
}

export const bedrock = {
  ...anthropic,
  failure(kind) {
    if (kind !== 'login') return anthropic.failure(kind);
    return { status: 403, error: { message: 'The security token included in the request is invalid.' } };
  },
  stream(response, events) {
    response.writeHead(200, { 'content-type': 'application/vnd.amazon.eventstream' });
    response.end(Buffer.concat(events.map(frame)));
  },
};
