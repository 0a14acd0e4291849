"""The manual's `console` blocks show what the commands print, and its links lead somewhere."""

import os
import re
import subprocess

import pytest
from conftest import BIN, ROOT

PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
CONSOLE = re.compile(r"^```console\n(.*?)^```", re.DOTALL | re.MULTILINE)


def without_figures(text):
    """Figures move with the timing model. Words and layout may not."""
    text = re.sub(r"[█·]+", "=", re.sub(r"[-+]?\d[\d,.e+-]*", "0", text))
    return "".join(f"{' '.join(line.split())}\n" for line in text.splitlines() if line.strip())


def shows(shown, printed):
    """A line of three dots stands for any lines."""
    pieces = without_figures(shown).split("...\n")
    return re.fullmatch("(?:.*\n)*".join(map(re.escape, pieces)), without_figures(printed))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if CONSOLE.search(page.read_text())], ids=lambda page: page.name
)
def test_commands_print_what_is_shown(page, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    path = os.pathsep.join([str(BIN), str(BIN.parent / "compat"), os.environ["PATH"]])
    transcript = "".join(CONSOLE.findall(page.read_text()))
    for step in re.split(r"^\$ ", transcript, flags=re.MULTILINE)[1:]:
        command, _, shown = step.replace("\\\n", "").partition("\n")
        done = subprocess.run(
            f"{command} 2>&1",
            shell=True,
            stdout=subprocess.PIPE,
            text=True,
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
        )
        assert done.returncode in (0, 1), done.stdout
        assert shows(shown, done.stdout), f"$ {command}\n{done.stdout}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text()))
    assert listed == {page.name for page in ROOT.glob("docs/*.md")}
