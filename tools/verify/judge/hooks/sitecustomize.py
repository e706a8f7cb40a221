"""Loaded into each Python process of a check. It has pytest and unittest write a journal of their tests."""

import os
import sys
import time

HERE = os.path.dirname(os.path.abspath(__file__))
REPORTS = os.path.dirname(HERE)
IN_RUNNER = "CLAWCREW_IN_RUNNER"
RANKS = ["passed", "skipped", "failed"]


class Journal:
    """The tests of one run. A run that a test starts is no part of the project's results."""

    def __init__(self, runner):
        self.runner = runner
        self.tests = {}
        self.nested = IN_RUNNER in os.environ
        os.environ[IN_RUNNER] = "1"

    def note(self, place, name, status):
        """A test has the worst status of its phases and subtests."""
        before = self.tests.get((place, name), "passed")
        self.tests[place, name] = max(before, status, key=RANKS.index)

    def close(self):
        if self.nested:
            return
        import json

        os.environ.pop(IN_RUNNER, None)
        path = os.path.join(REPORTS, "%d-%d.journal" % (time.time() * 1000, os.getpid()))
        with open(path, "a") as journal:
            journal.write(json.dumps({"runner": self.runner}) + "\n")
            for name, status in self.tests.items():
                journal.write(json.dumps({"runner": self.runner, "name": name, "status": status}) + "\n")


class PytestPlugin:
    journal = None

    def pytest_configure(self):
        self.journal = Journal("pytest")

    def pytest_runtest_logreport(self, report):
        is_subtest = hasattr(report, "context")
        if not report.failed and (is_subtest or report.passed and report.when != "call"):
            return
        if report.outcome in RANKS:  # A try that is repeated has another.
            # These are the names in pytest's JUnit XML.
            address, bracket, parameters = report.nodeid.partition("[")
            parts = address.split("::")
            parts[0] = (parts[0][:-3] if parts[0].endswith(".py") else parts[0]).replace("/", ".")
            self.journal.note(".".join(parts[:-1]), parts[-1] + bracket + parameters, report.outcome)

    def pytest_unconfigure(self):
        if self.journal:
            self.journal.close()


def hook_pytest(module):
    # That option is for a pytest that this file does not reach, and would override the project's own.
    ours = '--junitxml="%s"' % os.path.join(REPORTS, "pytest.xml")
    if "PYTEST_ADDOPTS" in os.environ:
        os.environ["PYTEST_ADDOPTS"] = os.environ["PYTEST_ADDOPTS"].replace(ours, "")
    get_config = module.get_config

    def get_config_with_plugin(*args, **kwargs):
        config = get_config(*args, **kwargs)
        config.pluginmanager.register(PytestPlugin())
        return config

    module.get_config = get_config_with_plugin


UNITTEST_STATUSES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSubTest": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


def watch(result, method, journal):
    original = getattr(result, method)

    def noting(test, *args, **kwargs):
        status = UNITTEST_STATUSES[method]
        if method == "addSubTest" and args[-1] is None:
            status = "passed"
        # A module that does not load, a class's fixture and a skipped subtest are reported as if they were tests.
        if type(test).__name__ == "_ErrorHolder" and status == "failed":
            fixture, _, place = test.id().partition(" ")
            journal.note(place.strip("()"), fixture, status)
        elif not type(test).__module__.startswith("unittest.") or type(test).__name__ == "FunctionTestCase":
            place, _, name = test.id().rpartition(".")
            script = os.path.splitext(os.path.basename(sys.argv[0]))[0]
            journal.note(place.replace("__main__", script), name, status)
        return original(test, *args, **kwargs)

    setattr(result, method, noting)


def hook_unittest(module):
    run = module.TextTestRunner.run

    def run_with_journal(self, *args, **kwargs):
        journal = Journal("unittest")
        make_result = self._makeResult

        def make_watched_result():
            result = make_result()
            for method in UNITTEST_STATUSES:
                if hasattr(result, method):
                    watch(result, method, journal)
            return result

        self._makeResult = make_watched_result
        try:
            return run(self, *args, **kwargs)
        finally:
            self._makeResult = make_result
            journal.close()

    module.TextTestRunner.run = run_with_journal


class AfterImport:
    """Hooks a runner once it is imported, so that other programs load nothing more than they would."""

    hooks = {"_pytest.config": hook_pytest, "unittest.runner": hook_unittest}

    def find_spec(self, name, path=None, target=None):
        hook = self.hooks.pop(name, None)
        if hook is None:
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name, path)
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_hook(module):
            execute(module)
            if module.__name__ == name:
                hook(module)

        spec.loader.exec_module = execute_and_hook
        return spec


def load_hidden_sitecustomize():
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != HERE]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if getattr(error, "name", __name__) != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


if sys.version_info[0] >= 3:
    sys.meta_path.insert(0, AfterImport())
load_hidden_sitecustomize()
