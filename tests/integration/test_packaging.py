import shutil
import subprocess
import sys
import zipfile

import pytest
import yaml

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
    ours = (path.relative_to(clone).as_posix().removeprefix("namespace/") for path in files)
    assert names == {f"affectbench/{name}" for name in ours}


def test_the_demo_runs_when_the_wheel_is_installed_outside_the_checkout(wheel, tmp_path):
    command = [installed_apart(wheel, tmp_path / "environment") / "affectbench"]
    installed = Workspace(tmp_path / "workspace", command, XDG_CACHE_HOME=str(tmp_path))
    try:
        output = installed.run("demo", cwd=tmp_path)
    finally:
        installed.run("down")
    assert "tfidf" in output and "lexicon" in output and "Left out" not in output


def test_it_installs_from_git_as_the_version_that_is_cited(clone, tmp_path):
    command = [installed_apart(f"git+{clone.as_uri()}", tmp_path / "environment") / "affectbench"]
    installed = Workspace(tmp_path / "workspace", command)
    cited = yaml.safe_load((clone / "CITATION.cff").read_text())["version"]
    assert installed.run("--version") == f"affectbench {cited}\n"
    assert "quickstart" in installed.run("list", "studies", cwd=tmp_path)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [("platform", "win32", "WSL 2"), ("version_info", (3, 15, 0), "3.11 to 3.14")],
)
def test_another_system_is_refused_in_one_line(name, value, message):
    code = f"import sys; from affectbench.cli.main import main; sys.{name} = {value!r}; main()"
    (line,) = Workspace("unused", [sys.executable, "-c", code]).fail("demo").splitlines()
    assert message in line


def test_the_docker_build_gets_the_whole_package_and_no_file_of_the_users(tmp_path):
    _, everything, *allowed = (
        (REPOSITORY / "docker/Dockerfile.dockerignore").read_text().splitlines()
    )
    shipped = {
        path.relative_to(REPOSITORY)
        for folder in FOLDERS
        for path in (REPOSITORY / folder).rglob("*")
        if path.is_file() and path.suffix != ".pyc"
    }
    for name in (*shipped, "reviews.csv", "corpora/reviews.csv", "report/report.html", "mine.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    sent = {path.relative_to(tmp_path) for line in allowed for path in tmp_path.glob(line[1:])}
    assert everything == "*" and sent == shipped
