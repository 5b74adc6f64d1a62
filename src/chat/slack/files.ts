import type { WebClient } from '@slack/web-api';
import type { Attachment } from '../../views/card.ts';
import { ChatError, type IncomingFile } from '../port.ts';
import { attempt, createClient, FILE_TIMEOUT_MS } from './api.ts';
import type { SlackFile } from './payloads.ts';

const SLACK_HOST = /(^|\.)(slack\.com|slack-gov\.com)$/;

export class Files {
  readonly #client: WebClient;

  constructor(botToken: string, apiUrl: string | undefined) {
    this.#client = createClient(botToken, apiUrl, FILE_TIMEOUT_MS);
  }

  incoming(file: SlackFile): IncomingFile {
    return {
      name: file.name || file.title || 'file',
      sizeBytes: file.size ?? 0,
      download: () => attempt('download a file', this.#download(file)),
    };
  }

  /** `comment` is mrkdwn. */
  async upload(channel: string, attachments: Attachment[], comment?: string): Promise<void> {
    if (attachments.length === 0) return;
    const file_uploads = attachments.map(({ name, bytes }) => {
      // Slack refuses an empty file.
      return { filename: name, file: Buffer.from(bytes.length === 0 ? [0x0a] : bytes) };
    });
    await this.#client.filesUploadV2({ channel_id: channel, initial_comment: comment, file_uploads });
  }

  #mayHaveToken(url: URL): boolean {
    const isSlack = url.protocol === 'https:' && SLACK_HOST.test(url.hostname);
    return isSlack || url.origin === new URL(this.#client.slackApiUrl).origin;
  }

  async #download(file: SlackFile): Promise<Uint8Array> {
    const address = file.url_private_download ?? file.url_private;
    if (address === undefined || !this.#mayHaveToken(new URL(address))) {
      throw new ChatError({ kind: 'refused' }, 'The file is not stored in Slack. Attach the file itself.');
    }
    // fetch drops the token when a redirect leaves the origin.
    const response = await fetch(address, {
      headers: { authorization: `Bearer ${this.#client.token}` },
      signal: AbortSignal.timeout(FILE_TIMEOUT_MS),
    });
    const bytes = new Uint8Array(await response.arrayBuffer());
    if (!response.ok) {
      const kind = response.status >= 500 || response.status === 429 ? 'uncertain' : 'refused';
      throw new ChatError({ kind }, `Could not download a file from Slack: HTTP ${response.status}`);
    }
    // Without the scope, Slack answers 200 with its sign-in page.
    if (response.headers.get('content-type')?.startsWith('text/html') && bytes.length !== file.size) {
      throw new ChatError({ kind: 'refused' }, 'Slack withheld the file. Give the app the scope files:read.');
    }
    return bytes;
  }
}
