"""The installed manual is whole, and leaves out no part of the programs."""

import re

import pytest
from installed import MANUAL, commands
from pages import PAGES, anchors, links


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_to_an_installed_file_and_a_heading_of_it(page):
    broken = []
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if "://" not in link and not (target.is_file() and (not anchor or anchor in anchors(target))):
            broken.append(link)
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert {f"docs/{page.name}" for page in PAGES[1:]} - set(links(PAGES[0])) == set()


def flags_in(text):
    return set(re.findall(r"--[a-z][\w-]*", text))


def test_every_flag_of_the_daemon_is_in_its_reference():
    documented = flags_in((MANUAL / "docs/configuration.md").read_text())
    assert commands("dioramad")["dioramad",] - documented == set()


def test_the_daemons_reference_has_no_flag_that_the_daemon_lacks():
    rows = re.findall(r"^\| (`--.*?) \|", (MANUAL / "docs/configuration.md").read_text(), re.MULTILINE)
    assert flags_in(" ".join(rows)) - commands("dioramad")["dioramad",] == set()


@pytest.mark.parametrize("program", ["diorama", "dioramad"])
def test_every_command_is_shown_on_a_page_that_has_its_flags(program):
    texts = [page.read_text() for page in PAGES]
    # Each setting of a frame is also a flag.
    settings = re.findall(r"`(\w+)`", (MANUAL / "docs/rendering.md").read_text().partition("## Settings")[2])
    missing = {}
    for words, flags in commands(program).items():
        name = " ".join(words[1:]) or program
        documented = flags_in(" ".join(text for text in texts if re.search(rf"(`|{program} ){name}[ `\n]", text)))
        if name == "render":
            documented |= {f"--{setting.replace('_', '-')}" for setting in settings}
        if not documented or flags - documented - {"--help"}:
            missing[name] = flags - documented
    assert missing == {}
