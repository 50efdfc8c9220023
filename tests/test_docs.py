"""The documentation's examples do what it says."""

import re
import shlex

import pytest
from conftest import ROOT

import nvspec

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return [block for page in PAGES for block in pattern.findall(page.read_text(encoding="utf-8"))]


@pytest.mark.parametrize("block", blocks("console"), ids=lambda block: block.split()[2])
def test_console_example(block, command, monkeypatch):
    monkeypatch.chdir(ROOT)
    prompt, *lines = block.splitlines()
    printed = command(*shlex.split(prompt)[2:]).out.splitlines()
    assert [line for line in lines if line.strip() != "..." and line not in printed] == []


@pytest.mark.parametrize("block", blocks("python"), ids=lambda block: block.split()[1])
def test_python_example_runs_its_own_assertions(block, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert "assert " in block
    exec(block, {})


def test_hardware_is_added_by_the_documented_rows_alone(spec_copy):
    (block,) = blocks("text")
    spec_copy.add_listed(block)
    specs = nvspec.load_specs(spec_copy.path)
    assert nvspec.check_specs(specs).findings == ()
    values = {fact.metric: fact.value for fact in nvspec.show_subject("x100-8", specs=specs).facts}
    assert (values["links_per_gpu"], values["bisection_bandwidth"]) == (12, 4 * 300e9)


def test_the_documented_scenario_runs(table, specs):
    (block,) = (block for block in blocks("toml") if "[workload]" in block)
    report = nvspec.run_scenario(table(block, name="own-or-rent.toml"), specs=specs)
    assert ([option.rank for option in report.options], report.sweep_variants) == ([1, 2], 14)


QUESTIONS = re.findall(
    r"^\| .+\? \| `nvspec (.+)` \| [^`]*`(.+)`",
    (ROOT / "docs/audit.md").read_text("utf-8"),
    re.MULTILINE,
)


@pytest.mark.parametrize("n", range(10))
def test_a_common_question_gets_its_answer(n, command, monkeypatch):
    monkeypatch.chdir(ROOT)
    arguments, answer = QUESTIONS[n]
    assert answer in command(*shlex.split(arguments)).out
