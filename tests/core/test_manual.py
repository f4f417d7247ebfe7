import re
from dataclasses import fields

from support.commands import REPOSITORY
from support.pictures import load, save

import nst

PAGES = [REPOSITORY / "README.md", *(REPOSITORY / "docs").glob("*.md")]


def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "photo.jpg")
    for example in re.findall(
        r"```python\n(.*?)```", (REPOSITORY / "docs/python.md").read_text(), re.DOTALL
    ):
        exec(example, {})
    assert load("painted.png").shape == (64, 96, 3)


def test_every_setting_is_described():
    text = "".join(page.read_text() for page in PAGES)
    assert [
        f.name for f in fields(nst.Settings) if "--" + f.name.replace("_", "-") not in text
    ] == []


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_every_link_leads_somewhere():
    broken = [
        (page.name, link, anchor)
        for page in PAGES
        for link, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text())
        if not (target := page.parent / (link or page.name)).exists()
        or (anchor and anchor not in anchors(target))
    ]
    assert broken == []
