/**
 * Preloaded into every Node process of a criterion. It listens to node:test, Jest and Mocha, gives Vitest one more
 * reporter, and notes how a plain script ended. It prints nothing.
 */
export const NODE_REPORTER = String.raw`'use strict';
const { existsSync, openSync, readFileSync, realpathSync, writeSync } = require('node:fs');
const { PAWL_GRADING: folder, PAWL_WORKTREE: worktree } = process.env;

function watch() {
  const id = process.pid + '-' + process.hrtime.bigint();
  const { stringify } = JSON;
  const tests = [];
  let file, runner, finished, exitedFrom, threw;
  const write = (record) => {
    try {
      file ??= openSync(folder + '/reports/events', 'a');
      writeSync(file, stringify({ id, ...record }) + '\n');
    } catch {}
  };
  const begin = (name) => runner || write({ runner: (runner = name) });
  // What the tests themselves start is their own affair.
  const takeOver = (name) => {
    begin(name);
    delete process.env.PAWL_GRADING;
    const options = (process.env.NODE_OPTIONS ?? '').replace('--require ' + stringify(__filename), '').trim();
    if (options) process.env.NODE_OPTIONS = options;
    else delete process.env.NODE_OPTIONS;
  };
  const listen = (prototype, listener) => {
    const emit = prototype.emit;
    const value = function (type, data) {
      listener(this, type, data);
      return Reflect.apply(emit, this, arguments);
    };
    Object.defineProperty(prototype, 'emit', { value, writable: true, configurable: true });
  };

  const flags = process.execArgv;
  const isInline = flags.some((flag) => /^(-e|-p|--eval|--print)(=|$)/.test(flag)) || (process.argv[1] ?? '-') === '-';
  let main = '-';
  try {
    if (!isInline) main = realpathSync(require.resolve(process.argv[1]));
  } catch {
    main = process.argv[1];
  }
  const isTestChild = process.env.NODE_TEST_CONTEXT !== undefined;
  if (flags.includes('--test') && !isTestChild && !/isolation[= ]none/.test(flags.join(' '))) return;

  // Some versions before 1.0 start a second process, which runs the tests.
  if (/\/vitest\/(vitest|dist\/cli)\.mjs$/.test(main)) {
    const args = process.argv.slice(2);
    if (args.some((arg) => /^(list|init|bench)$/.test(arg))) return;
    // Before 0.10 it takes no reporter from a file, and hangs if it is given one.
    const manifest = main.replace(/(vitest|dist\/cli)\.mjs$/, 'package.json');
    if (existsSync(manifest) && /^0\.\d\./.test(JSON.parse(readFileSync(manifest, 'utf8')).version)) return;
    const own = args.some((arg) => /^--reporter(=|$)/.test(arg)) ? [] : ['--reporter=default'];
    const end = args.includes('--') ? args.indexOf('--') + 2 : process.argv.length;
    process.argv.splice(end, 0, ...own, '--reporter=' + folder + '/vitest.mjs');
    const collect = (task, file, names) => {
      if (task.tasks) return task.tasks.forEach((child) => collect(child, file, [...names, child.name]));
      tests.push([file, names.join(' > '), { pass: 'passed', fail: 'failed' }[task.result?.state] ?? 'skipped']);
    };
    globalThis[Symbol.for('pawl.vitest')] = {
      begin: () => takeOver('vitest'),
      end(files) {
        if (!finished) for (const file of files) collect(file, file.filepath, []);
        finished = true;
      },
    };
  } else if (/\/mocha\/(bin\/|lib\/cli\/)/.test(main)) {
    const outcomes = { pass: 'passed', fail: 'failed', pending: 'skipped' };
    listen(require('node:events').prototype, (source, type, test) => {
      if (type === 'pre-require') takeOver('mocha');
      if (typeof source.runSuite !== 'function') return;
      if (type === 'start') takeOver('mocha');
      if (type === 'end') finished = true;
      if (Object.hasOwn(outcomes, type)) tests.push([test.file ?? '', test.fullTitle(), outcomes[type]]);
    });
  } else {
    const Module = require('node:module');
    const load = Module._load;
    if (/jest|-scripts\//.test(main)) {
      Module._load = function (request) {
        const loaded = Reflect.apply(load, this, arguments);
        if (request !== '@jest/core') return loaded;
        const runCLI = async (...args) => {
          takeOver('jest');
          const answer = await loaded.runCLI(...args);
          for (const { testFilePath, testResults } of answer.results.testResults)
            for (const { fullName, status } of testResults)
              tests.push([testFilePath, fullName, status === 'passed' || status === 'failed' ? status : 'skipped']);
          finished = true;
          return answer;
        };
        return { ...loaded, runCLI };
      };
    } else if (!isInline && !isTestChild && !main.startsWith(worktree + '/') && !main.startsWith(process.env.TMPDIR + '/')) {
      return;
    }
    write({ script: main });
    if (isTestChild) takeOver('node:test');
    const names = [];
    listen(require('node:stream').Readable.prototype, (source, type, test) => {
      if (type !== 'test:start' && type !== 'test:pass' && type !== 'test:fail') return;
      begin('node:test');
      names.splice(test.nesting, Infinity, test.name);
      if (type === 'test:start' || test.details?.type === 'suite') return;
      const isSkipped = test.skip !== undefined || test.todo !== undefined;
      const outcome = isSkipped ? 'skipped' : type === 'test:pass' ? 'passed' : 'failed';
      tests.push([isTestChild ? main : (test.file ?? main), names.join(' > '), outcome]);
    });
  }

  let codeAtExit;
  const end = (code) => {
    if (process.moduleLoadList.includes('NativeModule test')) begin('node:test');
    const status = Number(code ?? 0);
    const isOwnExit = exitedFrom === undefined || /^node:internal\/test_runner|\[(eval|stdin)\d*\]/.test(exitedFrom);
    const isScript = runner === undefined || runner === 'node:test';
    write({
      tests: tests.splice(0),
      status,
      finished: runner ? isScript || finished === true : !threw && !(codeAtExit && status === 0),
      exitedFrom: isScript && !isOwnExit ? exitedFrom : undefined,
    });
  };
  const exit = process.exit;
  process.exit = function pawlExit(code) {
    const { prepareStackTrace, stackTraceLimit } = Error;
    try {
      const trace = {};
      Object.assign(Error, { prepareStackTrace: (_error, frames) => frames, stackTraceLimit: 1 });
      Error.captureStackTrace(trace, pawlExit);
      exitedFrom ??= trace.stack[0]?.getFileName() ?? '';
    } finally {
      Object.assign(Error, { prepareStackTrace, stackTraceLimit });
    }
    // From within a listener, as tape calls it, the process ends at once.
    if (codeAtExit !== undefined) end(code ?? process.exitCode);
    return Reflect.apply(exit, this, arguments);
  };
  process.on('uncaughtExceptionMonitor', () => (threw = true));
  // After every listener, since one may change the exit code.
  const emit = process.emit;
  process.emit = function (type, code) {
    if (type === 'exit') codeAtExit = code ?? 0;
    try {
      return Reflect.apply(emit, this, arguments);
    } finally {
      if (type === 'exit') end(process.exitCode);
    }
  };
}

if (folder && require('node:worker_threads').isMainThread) watch();
`;

/** Vitest calls `onFinished` up to version 3, and `onTestRunEnd` from version 3 on. */
export const VITEST_REPORTER = `const pawl = globalThis[Symbol.for('pawl.vitest')];

export default class {
  onInit(vitest) {
    this.vitest = vitest;
    pawl.begin();
  }
  onFinished() {
    pawl.end(this.vitest.state.getFiles());
  }
  onTestRunEnd() {
    this.onFinished();
  }
}
`;
