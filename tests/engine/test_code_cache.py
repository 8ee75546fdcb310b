"""Compiled code is cached where that is possible, and runs where it is not."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import graphrec

SCRIPT = """\
from graphrec.engine.compiled.jit import kernel

@kernel
def double(number):
    return 2 * number

{setup}
print(double(21))
"""
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"


def run(folder, setup=""):
    (folder / "script.py").write_text(SCRIPT.format(setup=setup))
    # Not even root can make a folder below a file.
    nowhere = str(folder / "script.py" / "cache")
    environment = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], nowhere)
    environment["PYTHONPATH"] = str(Path(graphrec.__file__).parent.parent)
    command = [sys.executable, folder / "script.py"]
    return subprocess.check_output(command, env=environment, text=True).strip()


def test_compiled_code_is_kept(tmp_path):
    assert run(tmp_path) == "42"
    assert list(tmp_path.glob("__pycache__/*double*.nbc"))


def test_kept_code_runs_without_the_compiler(tmp_path):
    report = "import atexit, sys; atexit.register(lambda: print('numba.np.linalg' in sys.modules))"
    assert [run(tmp_path, report).split() for _ in range(2)] == [["42", "True"], ["42", "False"]]


def test_kept_code_follows_a_change_to_another_file(tmp_path):
    setup = "from factor import FACTOR\n@kernel\ndef double(number): return FACTOR * number"
    for factor, product in [(2, "42"), (10, "210")]:
        (tmp_path / "factor.py").write_text(f"FACTOR = {factor}")
        assert run(tmp_path, setup) == product


def test_kept_code_for_a_class_that_is_gone_is_passed_over(tmp_path):
    setup = "from pairs import make\n@kernel\ndef first(pair): return pair.a\nfirst(make(1, 2))"
    for name in "Old", "Newer":
        source = f"import collections\nmake = {name} = collections.namedtuple('{name}', 'a b')"
        (tmp_path / "pairs.py").write_text(source)
        assert run(tmp_path, setup) == "42"


def test_a_kernel_runs_with_no_writable_folder(tmp_path):
    (tmp_path / "__pycache__").touch()
    assert run(tmp_path) == "42"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on file size")
def test_a_kernel_runs_on_a_full_disk(tmp_path):
    assert run(tmp_path, FULL_DISK) == "42"
    assert not list(tmp_path.glob("__pycache__/*.nbc"))
