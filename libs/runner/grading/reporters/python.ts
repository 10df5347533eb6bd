/**
 * Runs at the start of every Python process of a criterion. It listens to pytest and unittest once they are imported,
 * and notes how a plain script ended. It prints nothing. It also keeps an agent's new `copy.py` from being imported by
 * a runner or a library in place of the standard module.
 */
export const PYTHON_REPORTER = String.raw`import os, sys


def watch(folder):
    import atexit, builtins, time
    from _json import encode_basestring_ascii as quote
    from os import O_APPEND, O_CREAT, O_WRONLY, close, getpid, open as open_file, write as write_file

    pid, start_folder = getpid(), os.getcwd()
    run_id = "%d-%r" % (pid, time.time())
    tests, state = [], {}

    # The module json is left alone, since a project may have one of its own.
    def encode(value):
        if isinstance(value, str):
            return quote(value)
        if isinstance(value, list):
            return "[%s]" % ",".join(map(encode, value))
        return str(value).lower()

    def write(**record):
        if getpid() != pid:
            return
        fields = ["%s:%s" % (quote(key), encode(value)) for key, value in dict(record, id=run_id).items()]
        try:
            file = open_file(folder + "/reports/events", O_WRONLY | O_APPEND | O_CREAT)
            write_file(file, ("{%s}\n" % ",".join(fields)).encode())
            close(file)
        except OSError:
            pass

    def absolute(path):
        return os.path.normpath(os.path.join(start_folder, path))

    def take_over(runner):
        if "runner" in state:
            return False
        state["runner"] = runner
        write(runner=runner)
        # What the tests themselves start is their own affair.
        os.environ.pop("PAWL_GRADING", None)
        return True

    def finish(status):
        state.update(status=status, finished=True)
        # A failure counts as reported only at the exit, since os._exit(0) could yet hide it.
        if status == 0:
            report()

    def report():
        write(tests=tests, **{key: state[key] for key in ("status", "finished", "exitedFrom") if key in state})
        del tests[:]

    class PytestPlugin:
        is_outermost = is_stopped = False

        def pytest_load_initial_conftests(self, early_config):
            self.is_outermost = take_over("pytest")

        pytest_load_initial_conftests.pytest_impl = {"tryfirst": True}

        def pytest_sessionstart(self, session):
            self.root = str(getattr(session.config, "rootpath", None) or session.config.rootdir)

        def pytest_runtest_logreport(self, report):
            if not self.is_outermost or (report.passed and report.when != "call"):
                return
            path, _, name = report.nodeid.partition("::")
            is_doctest = str(report.location[2]).startswith("[doctest]")
            if not is_doctest or report.failed:
                tests.append([os.path.join(self.root, path), name, report.outcome])

        def pytest_keyboard_interrupt(self):
            self.is_stopped = True

        def pytest_sessionfinish(self, exitstatus):
            if self.is_outermost and (exitstatus != 0 or not self.is_stopped):
                finish(int(exitstatus))

        def pytest_unconfigure(self):
            # As with --help, which starts no session.
            if self.is_outermost and not hasattr(self, "root"):
                finish(0)

    def wrap(owner, name, wrapper):
        original = getattr(owner, name)
        setattr(owner, name, lambda self, *args, **options: wrapper(original, self, *args, **options))

    def hook_pytest(module):
        def init(original, manager, *args, **options):
            original(manager, *args, **options)
            manager.register(PytestPlugin())

        wrap(module.PytestPluginManager, "__init__", init)

    def hook_unittest(module):
        def note(test, outcome):
            source = getattr(sys.modules.get(type(test).__module__), "__file__", None)
            tests.append([absolute(source) if source else "", test.id(), outcome])

        def recorder(outcome):
            def record(original, result, test, *args):
                is_doctest = type(test).__module__ == "doctest"
                if state.get("runner") == "unittest" and state.get("depth") == 1 and not is_doctest:
                    note(test, outcome)
                return original(result, test, *args)

            return record

        def load(original, program, *args, **options):
            take_over("unittest")
            return original(program, *args, **options)

        def run(original, runner, suite):
            take_over("unittest")
            state["depth"] = state.get("depth", 0) + 1
            try:
                result = original(runner, suite)
            finally:
                state["depth"] -= 1
            if state["runner"] == "unittest" and state["depth"] == 0:
                for test, _ in result.failures + result.errors:
                    # A subtest fails the test that holds it.
                    note(getattr(test, "test_case", test), "failed")
                finish(0 if result.wasSuccessful() else 1)
            return result

        if "script" in state:
            write(importsRunner=True)
        wrap(module.TestResult, "addSuccess", recorder("passed"))
        wrap(module.TestResult, "addSkip", recorder("skipped"))
        wrap(module.TestProgram, "createTests", load)
        wrap(module.TextTestRunner, "run", run)

    hooks = {"_pytest.config": hook_pytest, "unittest": hook_unittest}

    def note_script(frame):
        while frame.f_back:
            frame = frame.f_back
        name = frame.f_code.co_filename
        if frame.f_globals.get("__name__") == "__main__":
            state["script"] = frame
            write(script="-" if name in ("<string>", "<stdin>") else absolute(name))

    class Finder:
        def find_spec(self, name, path=None, target=None):
            if "script" not in state:
                note_script(sys._getframe())
            if name not in hooks:
                return None
            others = [finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec")]
            spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
            if spec and hasattr(spec.loader, "exec_module"):
                execute = spec.loader.exec_module

                def execute_and_hook(module):
                    execute(module)
                    if module.__name__ == name:
                        hooks[name](module)

                spec.loader.exec_module = execute_and_hook
            return spec

    # Like sys.exit, and unlike a function, this binds to no instance and can be pickled.
    class Exit:
        __module__ = "sys"

        def __init__(self, leave):
            self.leave = leave

        def __call__(self, *args, **options):
            state["caller"] = sys._getframe(1).f_code.co_filename
            return self.leave(*args, **options)

        def __reduce__(self):
            return "exit"

    def at_exit():
        frame = state.get("script")
        if "runner" not in state:
            if not frame:
                return
            from opcode import opname

            # A script that stopped in the midst of a call was ended by something that it called.
            is_at_end = opname[frame.f_code.co_code[frame.f_lasti]].startswith(("RETURN", "RAISE", "RERAISE"))
            state["finished"] = is_at_end or "caller" in state or hasattr(sys, "last_value")
            if not is_at_end and state.get("caller", "<string>") not in ("<string>", "<stdin>"):
                state["exitedFrom"] = absolute(state["caller"])
        report()

    sys.meta_path.insert(0, Finder())
    sys.exit = Exit(sys.exit)
    for name in ("exit", "quit"):
        if hasattr(builtins, name):
            setattr(builtins, name, Exit(getattr(builtins, name)))
    atexit.register(at_exit)


def guard_standard_modules(names, worktree):
    from _frozen_importlib_external import PathFinder

    def is_asked_by_project(frame):
        while frame and "importlib" in frame.f_code.co_filename:
            frame = frame.f_back
        if not frame:
            return False
        file = frame.f_code.co_filename
        is_library = file.startswith(("<frozen", "<pawl")) or "/lib/python" in file
        is_own = not is_library and os.path.abspath(file).startswith(worktree + "/")
        # The second is how "python -m" looks for its module.
        return is_own or frame.f_code.co_name == "_get_module_details"

    class Guard:
        def find_spec(self, name, path=None, target=None):
            if name in names and not is_asked_by_project(sys._getframe(1)):
                return PathFinder.find_spec(name, [os.path.dirname(os.__file__)])

    sys.meta_path.insert(sys.meta_path.index(PathFinder), Guard())


if os.environ.get("PAWL_GRADING") and sys.version_info >= (3, 5) and not hasattr(sys, "pawl_is_watching"):
    sys.pawl_is_watching = True
    if os.environ.get("PAWL_SHADOWED"):
        guard_standard_modules(os.environ["PAWL_SHADOWED"].split(), os.environ["PAWL_WORKTREE"])
    watch(os.environ["PAWL_GRADING"])
`;

/** One line, so that it can stand in a `.pth` file or before the script of `python -c`. */
export const LOAD_PYTHON_REPORTER =
  'import os; "PAWL_GRADING" in os.environ and exec(compile(os.read(os.open(os.environ["PAWL_GRADING"] + "/reporter.py", 0), 65536), "<pawl>", "exec"), {})';

/** Found through PYTHONPATH. It then makes way for the machine's or the project's own module of this name. */
export const SITECUSTOMIZE = `import os, sys

if sys.version_info[0] > 2:
    ${LOAD_PYTHON_REPORTER}
    sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
    this = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize
    except ImportError:
        sys.modules["sitecustomize"] = this
`;
