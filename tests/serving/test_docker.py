"""The parts of docker/ that run without an engine. test_neo4j.py runs the service's command."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import pytest
import yaml

from graphrec.options.addresses import DIALECTS
from tests.pages import ROOT

SERVICES = yaml.safe_load((ROOT / "docker/compose.yaml").read_text())["services"]


def test_every_port_is_published_on_loopback():
    ports = [port for service in SERVICES.values() for port in service.get("ports", ())]
    assert {port.split(":")[0] for port in ports} == {"127.0.0.1"}


def test_the_image_asks_for_extras_that_exist_and_cover_the_sql_drivers():
    [asked] = re.findall(r'"/source\[(.*)\]"', (ROOT / "docker/Dockerfile").read_text())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = set(asked.split(","))
    assert set(DIALECTS.values()) - {"sqlite"} <= extras <= project["optional-dependencies"].keys()


def test_the_step_that_compiles_runs_on_what_is_copied_into_the_image(tmp_path):
    for name in re.findall(r"!((?:examples|docker)/.*)", (ROOT / ".dockerignore").read_text()):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    command = [sys.executable, tmp_path / "docker/compile_kernels.py"]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, check=True)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_the_command_runs_as_the_owner_of_the_mounted_folder():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.chown(folder, 1234, 4321)
        # That user may be unable to read this checkout, so `touch` stands in for the command.
        (folder / "graphrec").write_text('#!/bin/sh\ntouch "$@"\n')
        (folder / "graphrec").chmod(0o755)
        environment = {"PATH": f"{folder}:{os.defpath}"}
        entry = "/bin/sh", ROOT / "docker/entrypoint.sh"
        subprocess.run([*entry, "my lists.csv"], cwd=folder, env=environment, check=True)
        written = (folder / "my lists.csv").stat()
    assert (written.st_uid, written.st_gid) == (1234, 4321)
