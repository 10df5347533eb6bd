import { expect, it } from 'vitest';
import { USELESS } from '../support/projects.js';
import {
  compare,
  complaints,
  follow,
  page,
  press,
  see,
  seriousFindings,
  server,
  signIn,
  signInLink,
  visit,
} from './browser.js';
import { newProject, projectWithChange } from './projects.js';

it('signs an operator in by the link, which leaves no secret in the URL or a cookie', async () => {
  const project = await newProject('Café app v1.2');
  const link = await signInLink(project.name);

  await page.goto(link);
  await see('Generation 1 is live');
  expect(page.url()).toBe(link.split('#')[0]);
  expect(await page.context().cookies()).toEqual([]);

  await page.goto(link);
  await expect.poll(() => complaints, { timeout: 60_000 }).toHaveLength(1);
  await see('Generation 1 is live');
  const token = String(await page.evaluate("localStorage.getItem('pawl.token')"));
  expect((await server.call('GET', '/me', undefined, token)).status).toBe(200);
  await press('Sign out');
  await see('Or paste a token');
  expect((await server.call('GET', '/me', undefined, token)).status).toBe(401);
  await page.goto(link);
  await see('That link was used before');
  expect(await seriousFindings()).toEqual([]);
  await signIn(project.name);
  expect(complaints.splice(0)).toEqual(Array(2).fill(expect.stringContaining('401')));
});

it('signs a viewer in by a token that is not kept, shows no controls, and shuts them out once it is revoked', async () => {
  const { token, id } = (await server.call('POST', '/tokens', { name: 'a viewer', role: 'viewer' })).body;
  const project = await projectWithChange();
  const experiment = await compare(project, USELESS, { maxTrials: 2 });
  await page.goto(server.url);
  await page.getByLabel('Or paste a token').fill(` ${token} `);
  await press('Sign in');
  await follow(project.name);
  await see('Generation 2 is live');
  expect(await page.evaluate('JSON.stringify(localStorage)')).not.toContain(token);

  for (const path of [
    '/modifications',
    `/modifications/${experiment.modification.id}`,
    `/experiments/${experiment.id}`,
    '/generations',
    '/batches',
    '/audit',
    '',
  ]) {
    await visit(path);
    const controls = await page.locator('.button').allTextContents();
    expect(
      controls.filter((name) => !/^(Skip|Sign out|Export|Review|See )/.test(name)),
      path,
    ).toEqual([]);
  }
  await server.call('DELETE', `/tokens/${id}`);
  await see('Your sign-in has expired or was revoked.');
  expect(complaints.splice(0).filter((text) => !text.includes('401'))).toEqual([]);
});
