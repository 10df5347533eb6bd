import path from 'node:path';
import { isTest } from '#core/test-paths';
import { fileArguments, isSource, quoted } from '../paths.js';
import type { Snapshot } from '../snapshot.js';
import {
  DEPS,
  type Ecosystem,
  foldersWith,
  type Install,
  type Project,
  type Recipe,
  type ChangedFile,
} from './toolchain.js';

const TEST_CLASS = /(^|\/)(Test\w*|\w+(Tests?|TestCase))\.java$/;
/** Plugins that judge a project's style and paperwork, or measure it. They cost time, and fail on the empty project. */
const SKIPPED = ['rat', 'jacoco', 'checkstyle', 'enforcer', 'animal.sniffer', 'spotless.check', 'license'];

/** For a project whose wrapper pins none. Many plugins no longer run on the Maven that Linux distributions ship. */
const DEFAULT_VERSION = '3.9.11';

const MAX_MARKERS = 200;

const ENV = {
  PATH: `$PWD/${DEPS}/maven/bin:$PATH`,
  MAVEN_OPTS: [
    `-Dmaven.repo.local=$PWD/${DEPS}/m2`,
    ...SKIPPED.map((plugin) => `-D${plugin}.skip=true`),
    // A short run is faster without the optimising compiler, but then javac needs a deeper stack.
    '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xss16m',
  ].join(' '),
};

/** A profile may turn its plugins on because some file exists. Which file is often told only by a parent that is yet to be downloaded. */
function markersIn(paths: ReadonlySet<string>): string[] {
  return [...paths]
    .filter((file) => isSource(file) && !/(^|\/)src\/main\/|^\.|\.(java|png|jpg|gif|svg|html)$/.test(file))
    .toSorted((one, other) => one.length - other.length)
    .slice(0, MAX_MARKERS);
}

/**
 * Maven downloads a plugin only when it runs, and a test framework's adapter only once it has found a test. So this
 * tests empty classes. The downloads are kept for the project's other installs.
 */
export async function mavenInstall(project: Snapshot, flags: readonly string[] = []): Promise<Install> {
  const { paths } = project;
  const wrapper = await project.text('.mvn/wrapper/maven-wrapper.properties');
  const version = /apache-maven-([\w.-]+)-bin\./.exec(wrapper)?.[1] ?? DEFAULT_VERSION;
  const setupFiles = [...paths].filter(
    (file) => /(^|\/)pom\.xml$|^\.mvn\/[^/]+$/.test(file) && !isTest(file),
  );
  const modules = setupFiles.filter((file) => file.endsWith('pom.xml')).map((file) => path.dirname(file));
  const setup = `set -e
worktree=$PWD
cp -R . "$TMPDIR/empty"
exec 9>"$XDG_CACHE_HOME/m2.lock"
flock 9
cd "$TMPDIR"
archive=$XDG_CACHE_HOME/apache-maven-${version}-bin.tar.gz
[ -f "$archive" ] || mvn -B -q -Dmaven.repo.local=m2 dependency:copy -DoutputDirectory="$XDG_CACHE_HOME" -Dartifact=org.apache.maven:apache-maven:${version}:tar.gz:bin
mkdir -p "$worktree/${DEPS}/maven"
tar -xzf "$archive" --strip-components=1 --no-same-owner -C "$worktree/${DEPS}/maven"
hash -r
cd "$TMPDIR/empty"
for file in ${fileArguments(markersIn(paths))}; do mkdir -p "$(dirname "$file")"; touch "$file"; done
for module in ${fileArguments(modules)}; do
  mkdir -p "$module"/src/{main,test}/java/empty
  echo 'package empty; public class Empty {}' >"$module/src/main/java/empty/Empty.java"
  echo 'package empty; public class EmptyTest {}' >"$module/src/test/java/empty/EmptyTest.java"
done
mvn -B -q -Dmaven.repo.local="$XDG_CACHE_HOME/m2" ${quoted(['-Dmaven.test.failure.ignore', '-DfailIfNoTests=false', ...flags])} test
cp -R "$XDG_CACHE_HOME/m2" "$worktree/${DEPS}/m2"`;
  return { env: ENV, setup, setupFiles };
}

export const MAVEN_TEST = 'mvn -B -q -o test';

function only(classes: readonly string[]): string[] {
  return [`-Dtest=${classes.join()}`, '-DfailIfNoTests=false', '-Dsurefire.failIfNoSpecifiedTests=false'];
}

async function recipes(project: Project, tests: readonly ChangedFile[]): Promise<Recipe[]> {
  const { paths } = project;
  const classes = tests.filter((test) => TEST_CLASS.test(test.path));
  const names = classes.map((test) => path.basename(test.path, '.java'));
  const isNarrow = names.length > 0 && !classes.some(({ text }) => /^(public )?abstract class/m.test(text));
  const modules = [...new Set(tests.map((test) => foldersWith(['pom.xml'], test.path, paths)[0] ?? ''))];
  const scope = modules.length === 0 || modules.includes('') ? [] : ['-pl', modules.join(), '-am'];
  const command = `${MAVEN_TEST} ${quoted([...scope, ...(isNarrow ? only(names) : [])])}`.trim();
  // Some plugins fail unless the real sources are there. Such an install is one task's alone.
  const onSources = {
    ...(await mavenInstall(project, [...scope, ...only(['EmptyTest'])])),
    setupFiles: undefined,
  };
  return [
    { ...(await mavenInstall(project)), command },
    { ...onSources, command },
  ];
}

export const maven: Ecosystem = {
  sourceFiles: /\.java$/,
  rootOf: (file, paths) => foldersWith(['pom.xml'], file, paths).at(-1),
  recipes,
};
