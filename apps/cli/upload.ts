import { type Api, ok } from '#api/client/client';
import type { LocalBlobs } from '#formats/local-blobs';

const STEP_BLOBS = 5000;
const STEP_BYTES = 4 * 2 ** 20;

/** Sends the blobs that the server lacks. */
export async function uploadBlobs(api: Api, blobs: LocalBlobs): Promise<void> {
  const { digests } = blobs;
  for (let start = 0; start < digests.length; start += STEP_BLOBS) {
    const missing = await ok(
      api.POST('/blobs/missing', { body: { digests: digests.slice(start, start + STEP_BLOBS) } }),
    );
    let contents: string[] = [];
    let bytes = 0;
    const send = async (): Promise<void> => {
      if (contents.length > 0) await ok(api.POST('/blobs', { body: { contents } }));
      [contents, bytes] = [[], 0];
    };
    for await (const { content } of blobs.readBlobs(missing.digests)) {
      contents.push(Buffer.from(content).toString('base64'));
      bytes += content.length;
      if (bytes >= STEP_BYTES) await send();
    }
    await send();
  }
}
