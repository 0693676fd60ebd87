"""Reading a report as a program would."""

import csv
import shutil
import subprocess

import pytest
from bs4 import BeautifulSoup


def words_of(page):
    soup = BeautifulSoup(page.read_text("utf-8"), "html.parser")
    return " ".join(soup.body.get_text(" ").split())


def export_of(page, title, suffix="csv"):
    return min((page.parent / "report-exports").glob(f"*-{title}.{suffix}"))


def exported(page, title):
    return list(csv.DictReader(export_of(page, title).read_text("utf-8-sig").splitlines()))


def run_program(name, package, *arguments, folder):
    if not (program := shutil.which(name)):
        pytest.skip(f"install {package} to check the report's files with it")
    ran = subprocess.run(
        [program, *arguments], cwd=folder, capture_output=True, text=True, errors="replace"
    )
    assert ran.returncode == 0, ran.stdout[-2000:] + ran.stderr
    return ran.stdout
