"""Runs the code of a manual's page as a reader would."""

import re
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.recommender.running import succeed


@contextmanager
def beside_the_examples(manual, folder):
    """Work in `folder`, which gets a copy of the manual's examples and can be imported from."""
    shutil.copytree(manual / "examples", folder / "examples")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.syspath_prepend(folder)
        yield
    sys.modules.pop("pipeline", None)


def blocks(page, *languages):
    found = re.findall(r"```(\w+)\n(.*?)```", page.read_text(encoding="utf-8"), re.S)
    return [(language, code) for language, code in found if language in languages]


def run_python(page):
    names = {"__name__": "manual"}
    exec("\n".join(code for _, code in blocks(page, "python")), names)
    return names


def follow(page):
    """Returns the Python names, and what is left to the caller: `ipt serve`'s options and the requests."""
    names, served, requests = {"__name__": "manual"}, [], []
    for language, code in blocks(page, "python", "sh"):
        if language == "python":
            exec(code, names)
        for line in code.splitlines() if language == "sh" else ():
            if line.startswith("ipt serve"):
                served = [Path(w).absolute() if w.endswith(".sqlite") else w for w in line.split()[2:]]
            elif line.startswith("ipt"):
                succeed(*shlex.split(line, comments=True)[1:])
            elif line.startswith("curl"):
                requests.append(line)
            else:
                subprocess.run(line, shell=True, check=True)
    return names, served, requests


def curl(line, server):
    if not shutil.which("curl"):
        pytest.skip("The requests need curl.")
    words = shlex.split(line.replace("http://127.0.0.1:8000", server.url), comments=True)
    return subprocess.check_output([*words, "--noproxy", "*"])
