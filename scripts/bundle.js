// Joins the command's 2,000 modules into a few files. Finding and opening them one by one was half of its start-up.
import { build } from 'rolldown';
import { createRollupLicensePlugin } from 'rollup-license-plugin';

await build({
  input: 'dist/apps/cli/main.js',
  platform: 'node',
  plugins: [createRollupLicensePlugin({ outputFilename: 'licences.json' })],
  external: [
    // It holds the starter suite's answers, so it must stay in the folder that a sandbox hides.
    /^#simulator\//,
    // It loads its own files in a way that a bundler can't follow.
    'jsonc-parser',
  ],
  // Nest names optional packages that Pawl does not use.
  checks: { unresolvedImport: false },
  // As deep as the other built files, for PACKAGE_ROOT. Nest and the log go by the names of classes.
  output: { dir: 'dist/apps/bundle', cleanDir: true, keepNames: true },
});
