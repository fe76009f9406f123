"""Every link of the manual leads to a file of the repository, and to a heading that it has."""

import re
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


@cache
def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def anchors_of(page):
    """As GitHub makes them from the headings."""
    tokens = tokens_of(page)
    titles = [title.content for start, title in zip(tokens, tokens[1:]) if start.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links_of(page):
    parts = [part for token in tokens_of(page) for part in token.children or ()]
    return [link for part in parts if (link := part.attrGet("href") or part.attrGet("src"))]


def broken_links(page):
    broken = []
    for link in links_of(page):
        url = urlsplit(link)
        if url.scheme:
            continue
        target = page.parent / url.path if url.path else page
        if not target.exists() or (url.fragment and url.fragment not in anchors_of(target)):
            broken.append(link)
    return broken


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_resolves(page):
    assert broken_links(page) == []


def test_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "## `--order` 2\n\n```sh\n# comment\n```\n\n"
        "[a](#--order-2) [b](page.md#comment) [c](gone.md) ![d](gone.png) `x[0](y)`\n"
    )
    assert broken_links(page) == ["page.md#comment", "gone.md", "gone.png"]
