"""The report in a real browser. A script added to the page acts as its reader, and notes what it sees."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from apitest.cli.main import main
from apitest.core.verdict import CallSite
from tests.triage.runs import call, raised, verdict, write_run, wrong

MARKUP = "</template></script><img src=x onerror=document.title='ran'>"
PROGRAM = 'x = Tensor([2, 3],"float32"); a = paddle.exp(x); b = paddle.sinh(a); return paddle.tanh(b)'
TANGENTS = [call("tan", [size]) for size in range(1, 323)]
FLAGS = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
)
READER = """<script>
const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const shown = (list = "groups") => all(`#${list} .name`).map((cell) => cell.textContent);
const press = (label) => all("button").find((button) => button.textContent.startsWith(label)).click();
const choose = (name, value) => {
  one(`[name=${name}]`).value = value;
  one(`[name=${name}]`).dispatchEvent(new Event("input", { bubbles: true }));
};
const visit = (address) => { location.hash = address; dispatchEvent(new Event("hashchange")); };
const seen = { state: one("#state").textContent, copied: [] };
seen.leading = all(".lead .api").map((name) => name.textContent);
Object.defineProperty(navigator, "clipboard", { value: { writeText: (text) => seen.copied.push(text) } });
URL.createObjectURL = (blob) => { seen.downloaded = blob.size; return "#"; };
HTMLAnchorElement.prototype.click = function () { seen.fileName = this.download; };

seen.restored = [shown(), one("[name=q]").value, one("[value=lowest]").checked, all("[open] .lines").length];
seen.lines = [one(".lines").textContent.split("\\n").length];
press("Show all"); seen.lines.push(one(".lines").textContent.split("\\n").length);
press("Copy all"); press("Download");
press("Clear"); seen.first = shown();
press("Show more"); seen.all = shown().length; seen.focused = document.activeElement.firstChild.textContent;
choose("sort", "cases"); seen.largest = shown()[0];
one("[value=critical]").click(); one("[value=lowest]").click(); seen.severities = shown();
choose("category", "paddle_accuracy"); seen.combined = shown();
one("#groups summary").click(); seen.address = location.hash;
const pen = one("canvas").getContext("2d");
seen.red = [5, 53].map((x) => { const [r, g] = pen.getImageData(x, 5, 1, 1).data; return r > 2 * g; });
press("Copy replay");

visit("q=sinh"); seen.marked = all("mark").map((mark) => mark.firstChild.textContent);
seen.statements = one(".example").children.length;
visit("q=[322]"); seen.byLine = [shown(), one(".lines").textContent.split("\\n")[0]];
visit("q=erf"); seen.elsewhere = one("#elsewhere").textContent;
seen.reasons = all("#gaps .cause").map((cell) => cell.textContent);
one("#gaps summary").click(); seen.gapLines = one("#gaps .lines").textContent;
visit("q=ONERROR&sort=constructor"); seen.searched = shown(); seen.message = one(".message").textContent;
seen.images = document.images.length;
seen.fetched = performance.getEntriesByType("resource").length;
seen.terms = one("#categories").textContent + one("#terms").textContent;
seen.width = [innerWidth, document.documentElement.scrollWidth, one("#groups .cause").offsetWidth];
parent.postMessage(JSON.stringify(seen), "*");
</script>"""
# A window cannot be made as narrow as a phone, but a frame can.
FRAME = """<body><script>onmessage = (event) => { document.body.textContent = event.data; };</script>
<iframe style="width: 420px; border: 0" src="page.html#q=tan&severity=lowest"></iframe></body>"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    in_program = wrong()
    in_program.call = CallSite("paddle.sinh", "b", 2, False)
    verdicts = [verdict(call("cos", rest=json.dumps(MARKUP)), raised(MARKUP)), verdict(call(), wrong())]
    verdicts += [verdict(PROGRAM, in_program), verdict(call("erf", [1]))]
    verdicts += [verdict(call(f"op_{n:03}"), raised("ValueError: no")) for n in range(150)]
    verdicts += [verdict(line, wrong(profile="nan")) for line in TANGENTS]
    verdicts.append(verdict(call("erf"), raised("no such kernel", "unsupported")))
    verdicts.append(verdict(call("erf", [9]), raised("no such device", "unsupported")))
    directory = write_run(tmp_path_factory.mktemp("log"), verdicts)
    assert main(["triage", str(directory)]) == 0
    return directory / "report.html"


@pytest.fixture(scope="module")
def seen(report, tmp_path_factory):
    browser = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not browser:
        pytest.skip("no Chromium on PATH")
    folder = tmp_path_factory.mktemp("browser")
    (folder / "page.html").write_text(report.read_text().replace("</body>", f"{READER}</body>"))
    (folder / "frame.html").write_text(FRAME)
    flags = [*FLAGS.split(), "disable-sync", f"user-data-dir={folder / 'profile'}", "dump-dom"]
    flags.append("virtual-time-budget=1000")
    if os.geteuid() == 0:
        flags.append("no-sandbox")
    command = [browser, *(f"--{flag}" for flag in flags), (folder / "frame.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    return json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.S)[1]))


def test_the_page_is_self_contained_and_escapes_its_text(report):
    page = report.read_text()
    assert "<img" not in page and not re.search(r"https?://|<link|<script [^>]*src|url\(", page)


def test_it_leads_with_the_state_of_the_sweep_and_the_most_harmful_groups(seen):
    assert "The sweep finished." in seen["state"] and "Not checked in full: 2 cases" in seen["state"]
    assert seen["leading"][:3] == seen["first"][:3] == ["sin", "sinh", "cos"]


def test_filters_combine_and_the_address_keeps_the_view(seen):
    assert seen["restored"] == [["tan"], "tan", True, 1]
    assert seen["largest"] == "tan"
    assert (seen["severities"], seen["combined"]) == (["tan", "sin", "sinh"], ["sin", "sinh"])
    assert re.fullmatch(
        r"#category=paddle_accuracy&sort=cases&severity=critical%2Clowest&open=.+", seen["address"]
    )


def test_every_line_can_be_seen_searched_copied_and_downloaded(seen):
    everything = "".join(f"{line}\n" for line in TANGENTS)
    assert (seen["lines"], seen["byLine"]) == ([300, 322], [["tan"], TANGENTS[-1]])
    replay = f"python -m apitest --mode accuracy --device cpu --values all --config '{call()}'"
    assert seen["copied"] == [everything, replay]
    assert seen["downloaded"] == len(everything) and seen["fileName"].endswith(".txt")


def test_show_more_moves_the_focus_to_the_first_new_group(seen):
    assert (len(seen["first"]), seen["all"], seen["focused"]) == (50, 154, "51")


def test_a_group_shows_its_errors_and_a_program_its_first_wrong_call(seen):
    assert seen["red"] == [False, True]
    assert (seen["marked"], seen["statements"]) == (["b = paddle.sinh(a)"], 5)


def test_a_search_finds_what_passed_or_was_not_checked_with_each_reason(seen):
    assert "1 case passed" in seen["elsewhere"] and "Not checked in full: 2 cases" in seen["elsewhere"]
    assert (seen["reasons"], seen["gapLines"]) == (["no such kernel", "no such device"], call("erf"))


def test_markup_stays_text(seen):
    assert (seen["searched"], seen["message"], seen["images"], seen["fetched"]) == (["cos"], MARKUP, 0, 0)


def test_it_explains_its_terms_and_fits_a_phone(seen):
    assert all(
        words in seen["terms"] for words in ("wrong on edge values", "training reaches", "may be false")
    )
    window, page, cause = seen["width"]
    assert page <= window == 420 and cause > 320
