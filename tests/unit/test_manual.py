"""The reference pages are current, the links lead somewhere, and the site builds for offline use."""

import re
import runpy
import subprocess
import sys

import pytest

from helpers import REPOSITORY

PAGES = {
    path.relative_to(REPOSITORY).as_posix(): path.read_text("utf-8")
    for path in sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md")])
}
REFERENCE = runpy.run_path(str(REPOSITORY / "docs/generate_reference.py"))


# The page of views needs a warehouse, so tests/integration/test_docs.py checks it.
@pytest.mark.parametrize("page", [page for page in REFERENCE["PAGES"] if page != "views.md"])
def test_the_reference_is_current(page):
    assert PAGES[f"docs/reference/{page}"] == REFERENCE["render"](page), "Run `make docs`."


def test_the_site_builds_and_loads_nothing_from_other_hosts(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    built = subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    assert (tmp_path / "index.html").exists() and not list(tmp_path.rglob("*.py"))
    loads = r"""(?:\bsrc=|<link[^>]*href=|url\(|@import\s+)["']?(?:https?:)?//[^\s"')]+"""
    for path in [*tmp_path.rglob("*.html"), *tmp_path.rglob("*.css")]:
        assert not re.findall(loads, path.read_text("utf-8")), path.name


def anchors(markdown):
    """The anchors that a code host gives to the headings."""
    prose = re.sub(r"(?s)```.*?```", "", markdown)
    headings = re.findall(r"(?m)^#+ (.*)", prose)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    source = REPOSITORY / page
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = source.parent / name if name else source
        assert target.exists(), name
        if anchor:
            assert anchor in anchors(target.read_text("utf-8")), name


def test_the_repository_paths_that_the_manual_names_exist():
    manual = "".join(text for page, text in PAGES.items() if page.startswith("docs/"))
    named = re.findall(r"`((?:catalog|benchmarks)/[\w./-]*)`", manual)
    assert named and [path for path in named if not (REPOSITORY / path).exists()] == []


def test_the_index_links_to_every_page():
    linked = {f"docs/{name}" for name in re.findall(r"\]\(([^)#]+)", PAGES["docs/index.md"])}
    assert {page for page in PAGES if page.startswith("docs/")} - linked == {"docs/index.md"}


def test_a_page_that_says_paper_a_or_b_says_what_that_is():
    for page, text in PAGES.items():
        is_manual = page == "README.md" or page.startswith("docs/")
        if is_manual and re.search(r"[Pp]aper [AB]\b", text):
            assert "concepts.md#the-two-papers" in text or "## The two papers" in text, page


def test_the_tests_that_the_methods_name_exist():
    source = "".join(path.read_text("utf-8") for path in REPOSITORY.glob("tests/**/test_*.py"))
    named = set(re.findall(r"`(test_\w+)`", PAGES["docs/methods.md"]))
    assert named and named <= set(re.findall(r"def (test_\w+)", source))
