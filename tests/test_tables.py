"""A table as people save it gives the same claims, at the lines of their own file."""

import polars as pl
import pytest
import xlsxwriter

import nvspec

HEADER = "subject,metric,value,unit"
CLEAN = f"{HEADER}\nnvlink5,gpu_bandwidth,1.8,TB/s\ngb200-nvl72,cable_count,5000,count\n"


def audited(path, specs):
    claims = nvspec.audit_claims(path, specs=specs).claims
    return [(claim.line, claim.value, claim.verdict) for claim in claims]


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (CLEAN.encode("utf-8-sig"), (2, 3)),
        (CLEAN.encode("utf-16"), (2, 3)),
        (CLEAN.replace("\n", "\r\n").encode(), (2, 3)),
        (CLEAN.replace(",", "\t").encode(), (2, 3)),
        (CLEAN.replace(",", ";").replace("1.8", "1,8").replace("5000", "5.000").encode(), (2, 3)),
        (CLEAN.replace("5000", '"5,000"').encode(), (2, 3)),
        (CLEAN.replace("5000", "5\u00a0000").encode("cp1252"), (2, 3)),
        (("sep=;\n" + CLEAN.replace(",", ";")).encode(), (3, 4)),
        (("Vendor quote\n\n" + CLEAN.replace("TB/s\n", "TB/s\n,,,\n")).encode(), (4, 6)),
        (CLEAN.replace(HEADER, " Subject , METRIC,Value,Unit").encode(), (2, 3)),
        (CLEAN.replace("1.8,TB/s", "1.8 TB/s,").replace(",count", ",").encode(), (2, 3)),
        (CLEAN.replace("unit", "unit,note").replace("TB/s", 'TB/s,"a\nb"').encode(), (2, 4)),
    ],
)
def test_saved_another_way(content, lines, tmp_path, specs):
    path = tmp_path / "claims.csv"
    path.write_bytes(content)
    assert audited(path, specs) == [(lines[0], 1.8, "confirmed"), (lines[1], 5000, "confirmed")]


def test_workbook_rows_keep_their_numbers(tmp_path, specs):
    path = tmp_path / "claims.xlsx"
    with xlsxwriter.Workbook(path) as workbook:
        workbook.add_worksheet("About").write(0, 0, "A vendor's quote")
        sheet = workbook.add_worksheet("Claims")
        sheet.write_row(2, 1, HEADER.split(","))
        sheet.write_row(4, 1, ["nvlink5", "gpu_bandwidth", 1.8, "TB/s"])
        sheet.write_row(5, 1, ["nvlink5", "links_per_gpu", 18, "count"])
    assert audited(path, specs) == [(5, 1.8, "confirmed"), (6, 18, "confirmed")]


@pytest.mark.parametrize(
    "lines",
    [
        (HEADER, 'nvlink5,gpu_bandwidth,"1,800",GB/s', 'nvlink5,gpu_bandwidth,"1,8",TB/s'),
        (
            HEADER.replace(",", ";"),
            "nvlink5;gpu_bandwidth;1,800;GB/s",
            "b200;gpu_bandwidth;1800;GB/s",
        ),
    ],
)
def test_a_comma_that_could_be_either_is_not_guessed(lines, table, specs):
    report = nvspec.audit_claims(table(*lines), specs=specs)
    assert [claim.verdict for claim in report.claims] == ["unchecked", "confirmed"]
    assert [(f.line, "ambiguous" in f.message) for f in report.findings] == [(2, True)]


@pytest.mark.parametrize(
    ("lines", "line", "cause"),
    [
        ((), 1, "empty"),
        (("subject,metric,value",), 1, "no column 'unit'"),
        (("subject,metric,value,unit,Value",), 1, "'value' twice"),
        (("subject,metric,value,unit,directon",), 1, "'directon' but no 'direction'"),
        ((HEADER, "h100,power,700,W", 'h100,power,"700,W', "h100,power,700,W"), 3, "quotation"),
        ((HEADER, 'h100,power,700,"W', 'h100,power,700,W"', "h100,power,700,W"), 2, "quotation"),
    ],
)
def test_unusable_table(lines, line, cause, table, specs):
    with pytest.raises(nvspec.NvspecError) as error:
        nvspec.audit_claims(table(*lines), specs=specs)
    (finding,) = error.value.findings
    assert finding.line == line
    assert cause in finding.message


@pytest.mark.parametrize("content", [b"PAR1 cut off", b"PK\x03\x04 cut off", b"\x00\x01\x81"])
def test_damaged_file(content, tmp_path, specs):
    path = tmp_path / "cases"
    path.write_bytes(content)
    with pytest.raises(nvspec.NvspecError, match="Could not use"):
        nvspec.run_cases(path, specs=specs)


def test_parquet_keeps_the_types_of_its_columns(tmp_path, specs):
    case = {"workload": "electricity", "power_kw": 1, "pue": 1.0, "usd_per_kwh": 0.5, "id": [7]}
    pl.DataFrame([case]).write_parquet(tmp_path / "cases.parquet")
    (row,) = nvspec.run_cases(tmp_path / "cases.parquet", specs=specs).to_dicts()
    assert row.items() >= (case | {"usd_per_year": 4380}).items()
