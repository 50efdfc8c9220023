"""What is too large is refused at once, and what cannot be finished leaves earlier files whole."""

import os
import resource
import subprocess
import sys
import zipfile
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

import nvspec

SCENARIO = '[workload]\nkind = "ownership"\nsystem = "dgx-h100"\ngpus = 8\n[options.own]\n'
STEPS = "{ from = 1, to = 2, steps = 10_000_000 }"
CASE = {"workload": "electricity", "power_kw": 1, "pue": 1, "usd_per_kwh": 0.5}


def capped(*arguments, file_bytes=resource.RLIM_INFINITY, stdout=subprocess.PIPE):
    """With 3 GB of memory and a minute of processor time."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (3 * 10**9,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes,) * 2)

    command = [sys.executable, "-B", "-m", "nvspec", *map(str, arguments)]
    settings = os.environ | {"POLARS_MAX_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(
        command, preexec_fn=cap, env=settings, stdout=stdout, stderr=subprocess.PIPE, text=True
    )


def huge(path):
    with path.open("wb") as file:
        file.truncate(10**10)


def bomb(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/sharedStrings.xml", "w") as member,
    ):
        for _ in range(501):
            member.write(bytes(10**6))


def far_cell(path):
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", "workload")
        sheet.write("XFD1048576", "stray")


def written(text):
    return lambda path: path.write_text(text)


@pytest.mark.parametrize(
    ("name", "file", "make", "limit"),
    [
        ("run", "cases.csv", huge, "500 MB"),
        ("audit", "article.md", huge, "200 MB"),
        ("measure", "run.log", huge, "100 MB"),
        ("run", "cases.xlsx", bomb, "500 MB"),
        ("run", "cases.xlsx", far_cell, "20,000,000 cells"),
        ("run", "cases.csv", written("workload\n" + "a\n" * 10**7), "10,000,000 rows"),
        (
            "run",
            "cases.csv",
            written("workload" + "," * 30_000 + "\na" * 30_000),
            "200,000,000 cells",
        ),
        ("run", "s.toml", written("a = " + "[" * 10**5), "32 levels"),
        ("run", "s.toml", written("a." * 10**5 + "a = 1"), "32 levels"),
        ("run", "s.toml", written("[" + "a." * 10**5 + "a]"), "32 levels"),
        (
            "run",
            "s.toml",
            written(f"{SCENARIO}[sweep]\npue = {STEPS}\nlife_years = {STEPS}"),
            "1,000,000,000 rows",
        ),
    ],
)
def test_past_a_limit(name, file, make, limit, tmp_path):
    make(tmp_path / file)
    result = capped(name, tmp_path / file)
    assert (result.returncode, f"at most {limit}." in result.stderr) == (2, True)


def test_a_sweep_that_cannot_fit_a_workbook_is_not_started(table, specs, tmp_path):
    path = table(
        SCENARIO, "[sweep]", "pue = { from = 1, to = 2, steps = 1_100_000 }", name="s.toml"
    )
    with pytest.raises(nvspec.NvspecError, match="1,100,000 rows do not fit"):
        nvspec.write_sweep(path, tmp_path / "out.xlsx", progress=pytest.fail, specs=specs)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx", "json"])
def test_a_full_disk_leaves_the_earlier_file(suffix, tmp_path):
    pl.DataFrame([CASE | {"power_kw": n + 1} for n in range(2000)]).write_csv(tmp_path / "in.csv")
    out = tmp_path / f"out.{suffix}"
    out.write_text("earlier")
    result = capped("run", tmp_path / "in.csv", "-o", out, file_bytes=2000)
    assert (result.returncode, "Could not write" in result.stderr) == (2, True)
    assert (out.read_text(), len(list(tmp_path.iterdir()))) == ("earlier", 2)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="Only Linux has a device that is full.")
def test_a_full_standard_output_is_no_traceback():
    with Path("/dev/full").open("w") as out:
        result = capped("rules", "--format", "json", stdout=out)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_an_interrupt_leaves_the_earlier_file(suffix, table, specs, tmp_path):
    def interrupt(done, total):
        if done == total:
            raise KeyboardInterrupt

    path = table(SCENARIO, "[sweep]", "pue = { from = 1, to = 2, steps = 250_001 }", name="s.toml")
    out = table("earlier", name=f"out.{suffix}")
    with pytest.raises(KeyboardInterrupt):
        nvspec.write_sweep(path, out, progress=interrupt, specs=specs)
    assert (out.read_text(), len(list(tmp_path.iterdir()))) == ("earlier\n", 2)


@pytest.mark.parametrize("cell", ["nan", "inf", "-inf", "0", "-1", "1e999", "#DIV/0!"])
def test_no_number_comes_of_one_that_is_none(cell, specs):
    cases = pl.DataFrame([CASE | {"power_kw": cell}])
    assert nvspec.run_cases(cases, specs=specs)["usd_per_year"].item() is None
    with pytest.raises(nvspec.NvspecError, match="demand_tokens_per_s is"):
        nvspec.run_scenario("moe-serving", overrides={"demand": cell}, specs=specs)


def test_no_cell_of_a_csv_file_runs_as_a_formula(command, table):
    notes = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "-5", "a=b"]
    path = table("workload,=note", *(f"none,{note}" for note in notes))
    lines = command("run", path, "--format", "csv").out.splitlines()
    cells = [line.split(",")[1] for line in lines]
    assert cells == ["'=note", "'=1+1", "'+cmd|x", "'-2+3", "'@SUM(A1)", "-5", "a=b"]
