import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { describe, expect, it } from 'vitest';
import { atEnd } from '../support/files.js';
import { complaints, page, press, server, signIn } from './browser.js';
import { newProject } from './projects.js';

const project = await newProject();

describe('another origin', { concurrent: false }, async () => {
  const requests: string[] = [];
  const other = createServer((request, response) => {
    requests.push(request.url!);
    response.writeHead(200, { 'content-type': 'text/html' }).end('<link rel="icon" href="data:,">');
  }).listen(0, '127.0.0.1');
  await once(other, 'listening');
  atEnd(() => other.close());
  const otherUrl = `http://127.0.0.1:${(other.address() as AddressInfo).port}`;

  it('is out of reach of markup that got into the page, which can run no script either', async () => {
    await signIn(project.name);
    requests.length = 0;
    await page.evaluate(`
      window.refused = [];
      addEventListener('securitypolicyviolation', (event) => refused.push(event.effectiveDirective));
      document.body.append(Object.assign(document.createElement('script'), { text: 'window.ran = true' }));
      new Image().src = '${otherUrl}/image';
      fetch('${otherUrl}/fetch').catch(() => {});
    `);
    await expect
      .poll(() => page.evaluate('refused.toSorted()'), { timeout: 60_000 })
      .toEqual(['connect-src', 'img-src', 'script-src-elem']);
    expect(await page.evaluate('window.ran')).toBeUndefined();
    expect(requests).toEqual([]);
    expect(complaints.splice(0).filter((text) => !text.includes('Content Security Policy'))).toEqual([]);
  });

  it("can't act for a signed-in operator, read the API or frame the dashboard", async () => {
    await signIn(project.name);
    await page.goto(otherUrl);
    const api = `${server.url}/api/v1/projects/${project.name}`;
    const attempt = (url: string, init: object) =>
      page.evaluate(
        `fetch('${url}', ${JSON.stringify({ credentials: 'include', ...init })}).then((answer) => answer.status, () => 0)`,
      );
    const post = { method: 'POST', body: JSON.stringify({ reason: 'From elsewhere' }) };
    expect(await attempt(`${api}/freeze`, { ...post, mode: 'no-cors' })).toBe(0);
    expect(await attempt(`${api}/freeze`, { ...post, headers: { 'content-type': 'application/json' } })).toBe(
      0,
    );
    expect(await attempt(`${server.url}/api/v1/health`, {})).toBe(0);

    await page.setContent(
      `<iframe src="${server.url}"></iframe><form method="post" action="${api}/freeze"><button>Send</button></form>`,
    );
    await expect.poll(() => complaints.join(), { timeout: 60_000 }).toContain('frame-ancestors');
    const [answer] = await Promise.all([page.waitForResponse(`${api}/freeze`), press('Send')]);
    expect(answer.status()).toBe(401);
    expect(await project.get('')).toMatchObject({ frozen: false });
    complaints.length = 0;
  });
});
