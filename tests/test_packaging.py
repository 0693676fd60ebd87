import shutil
import subprocess
import sys
import zipfile

import pytest

from helpers import FOLDERS, REPOSITORY, Workspace, installed_apart


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A git repository of the working tree, so that uncommitted work is tested too."""
    folder = tmp_path_factory.mktemp("clone") / "affectbench"
    junk = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist")
    shutil.copytree(REPOSITORY, folder, ignore=junk)
    author = ["-c", "user.name=tests", "-c", "user.email=tests@example.org"]
    for arguments in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Snapshot"]):
        subprocess.run(["git", *arguments], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def wheel(clone):
    command = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", clone.parent, clone]
    subprocess.run(command, check=True)
    return next(clone.parent.glob("*.whl"))


def test_the_wheel_holds_every_file_under_one_namespace(clone, wheel):
    names = {n for n in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in n}
    files = [path for folder in FOLDERS for path in (clone / folder).rglob("*") if path.is_file()]
    assert names == {f"affectbench/{path.relative_to(clone).as_posix()}" for path in files}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_when_installed_outside_the_checkout(source, clone, wheel, tmp_path, shared):
    target = wheel if source == "wheel" else f"git+{clone.as_uri()}"
    programs = installed_apart(target, tmp_path / "environment")

    # The wheel gets a new workspace and cache; the git install, to save time, the running one.
    home = tmp_path / "workspace" if source == "wheel" else shared.home
    installed = Workspace(home, [programs / "affectbench"], XDG_CACHE_HOME=str(tmp_path))
    try:
        output = installed.run("demo", cwd=tmp_path)
    finally:
        if source == "wheel":
            installed.run("down")
    assert "tfidf" in output and "lexicon" in output and "Left out" not in output
