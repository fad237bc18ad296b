"""The manual names every command, option, setting, field, method and route, and its links hold."""

import re
from dataclasses import fields
from pathlib import Path

import click

from saltic import Collection
from saltic.cli import main
from saltic.records import FLAWS
from saltic.search.fields import FIELDS
from saltic.settings import Settings
from saltic.webui import create_app

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text() for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"))}
MANUAL = "\n".join(PAGES.values())


def missing(names, page=None):
    text = PAGES[ROOT / "docs" / page] if page else MANUAL
    return sorted({name for name in names if not re.search(rf"{re.escape(name)}(?![\w/-])", text)})


def anchors(page):
    headings = re.findall(r"^#+ (.+)", PAGES[page], re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def test_commands_and_options():
    context = click.Context(main)
    commands = {name: main.get_command(context, name) for name in main.list_commands(context)}
    assert not missing([f"saltic {name}" for name in commands], "settings.md")
    options = (each for command in commands.values() for each in command.params)
    assert not missing(each.opts[-1] for each in options if isinstance(each, click.Option))
    assert [
        name for name, command in commands.items() if f"saltic {name}" not in command.help
    ] == []


def test_settings_fields_and_methods():
    assert not missing([f"| `{each.name}`" for each in fields(Settings)], "settings.md")
    assert not missing([f"`{name}:`" for name in FIELDS], "searching.md")
    methods = [f"`{name}" for name in vars(Collection) if not name.startswith("_")]
    assert not missing(methods, "python.md")


def test_annotators_and_flaws(collection):
    names = [f"[`{each.name}`]" for each in collection.roster.chosen(None)]
    assert not missing(names, "settings.md")
    assert not missing([f"`is:{flaw}`" for flaw in FLAWS], "searching.md")


def test_routes(collection):
    def plain(text):
        return re.sub(r"<[\w:(),]+>|\{\w+\}", "*", text)

    routes = create_app(collection).url_map.iter_rules()
    rules = {plain(route.rule) for route in routes if route.endpoint != "static"}
    documented = set(re.findall(r"[` ](/[\w/*.-]*)", plain(MANUAL)))
    assert sorted(rules - documented) == []


def test_the_architecture_page_names_real_files():
    files = [path.as_posix() for path in (ROOT / "saltic").rglob("*.py")]
    named = re.findall(r"`([\w/]+\.py)`", PAGES[ROOT / "docs/architecture.md"])
    assert [name for name in named if not any(each.endswith(f"/{name}") for each in files)] == []


def test_links():
    for path, text in PAGES.items():
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = (path.parent / name).resolve() if name else path
            assert target.exists(), f"{path.name} links to {name}"
            assert not anchor or anchor in anchors(target), f"{path.name} links to {name}#{anchor}"
    pages = (page.relative_to(ROOT).as_posix() for page in PAGES if page.parent != ROOT)
    assert [page for page in pages if page not in PAGES[ROOT / "README.md"]] == []
