import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { beforeAll, describe, expect, it } from 'vitest';
import packageJson from '../package.json' with { type: 'json' };
import { BARE_ENV } from './support/cli.js';
import { tempFolder } from './support/files.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const folder = tempFolder();
const unpacked = path.join(folder, 'package');

beforeAll(async () => {
  const { stdout: tarball } = await execa(
    'npm',
    ['pack', '--silent', '--ignore-scripts', '--pack-destination', folder],
    { cwd: ROOT },
  );
  await execa('tar', ['-xzf', tarball], { cwd: folder });
});

describe('the tarball', () => {
  it('imports no package that only development installs', () => {
    const files = readdirSync(path.join(unpacked, 'dist'), { recursive: true, encoding: 'utf8' }).filter(
      (file) => /^(apps|libs)\/(?!bundle\/).*\.js$/.test(file),
    );
    const imported = files.flatMap((file) =>
      [
        ...readFileSync(path.join(unpacked, 'dist', file), 'utf8').matchAll(
          /(?:^(?:import|export) (?:.* from )?|\bimport\()['"]((?:@[\w-]+\/)?[a-z][\w.-]*)[/'"]/gm,
        ),
      ].map(([, name]) => name),
    );
    expect(imported).toContain('bullmq');
    expect([...new Set(imported)].filter((name) => !(name! in packageJson.dependencies))).toEqual([]);
  });

  it("keeps the simulator, which knows the starter's answers, out of the bundle, which a sandbox may see", () => {
    const bundle = path.join(unpacked, 'dist/apps/bundle');
    const sources = readdirSync(bundle).flatMap(
      (file) => readFileSync(path.join(bundle, file), 'utf8').match(/^\/\/ dist\/.*/gm) ?? [],
    );
    expect(sources).toContain('// dist/apps/cli/server/own-simulator.js');
    expect(sources.filter((source) => source.includes('libs/simulator'))).toEqual([]);
  });

  it.each([
    ['apps/bundle', 'fastify'],
    ['dashboard', '@fontsource-variable/inter'],
  ])('has the licences of what is built into %s', (built, name) => {
    const licences = JSON.parse(readFileSync(path.join(unpacked, 'dist', built, 'licences.json'), 'utf8'));
    expect(JSON.stringify(licences.find((licence) => licence.name === name))).toContain('Copyright');
  });

  it('holds all that the server needs to start', async () => {
    symlinkSync(path.join(ROOT, 'node_modules'), path.join(folder, 'node_modules'));
    const env = { ...BARE_ENV, PAWL_HOME: path.join(folder, 'home') };
    const { stdout } = await execa(path.join(unpacked, 'bin/pawl.js'), ['doctor', '--json'], {
      cwd: folder,
      env,
      extendEnv: false,
      reject: false,
    });
    expect(JSON.parse(stdout).checks).toContainEqual(expect.objectContaining({ name: 'Server', ok: true }));
    expect(readdirSync(path.join(unpacked, 'dist/dashboard'))).toContain('index.html');
    const starter = readdirSync(path.join(unpacked, 'eval-suites/starter'));
    expect(starter.filter((name) => !name.includes('.'))).toHaveLength(45);
    expect(starter).toEqual(expect.arrayContaining(['checks.yaml', 'instructions.md']));
  });

  it('comes from a lockfile that names no registry', () => {
    expect(readFileSync(path.join(ROOT, 'package-lock.json'), 'utf8')).not.toContain('"resolved"');
  });
});
