"""Settle what the commas and points in a table's numbers mean."""

from typing import Literal

import polars as pl

from nvspec.tables.named_units import units_for

DecimalMark = Literal["point", "comma", "unknown"]
AMBIGUOUS_MARK = "A mark before three digits can be read two ways: write 1800 or 1.8."

# "1,800" and "1.800" prove nothing. A mark that is not followed by three digits does.
_PROVES = r"[0-9]{mark}([0-9]{{1,2}}|[0-9]{{4,}})([^0-9.,]|$)|(^|[^0-9.,])0{mark}[0-9]"
_GROUPED = r"(^|[^0-9.,])[1-9][0-9]{{0,2}}({mark}[0-9]{{3}})+([^0-9{mark}]|$)"
# As an East Asian keyboard types them.
_FULL_WIDTH = {chr(ord(each) + 0xFEE0): each for each in "0123456789.,"}


def decimal_mark(numbers: pl.Series) -> DecimalMark:
    comma, point = (numbers.str.contains(_PROVES.format(mark=m)).any() for m in (",", r"\."))
    if comma == point:
        return "unknown"
    return "comma" if comma else "point"


def read_number(text: pl.Expr, mark: pl.Expr, names: pl.Series) -> pl.Expr:
    """In the unit that its name gives: "250 ms" is 0.25 under compute_s. Null if it is no number.

    `names` has one name for all rows, or one for each.
    """
    factors = {
        f"{name} {unit}": factor
        for name in names.unique()
        for unit, factor in units_for(name).items()
    }
    if not factors:
        return plain_number(text, mark).cast(pl.Float64, strict=False)
    figure = r"[-+]?\.?\d(?:.*\d)?\.?"
    unit = text.str.replace(figure, "").str.replace_all(r"\s", "")
    name = pl.lit(names[0] if names.len() == 1 else names)
    factor = (name + " " + unit).replace_strict(factors, default=None, return_dtype=pl.Float64)
    number = plain_number(text.str.extract(figure, 0), mark).cast(pl.Float64, strict=False)
    return pl.when(unit == "").then(number).otherwise((number * factor).round_sig_figs(15))


def whole_number(text: pl.Expr) -> pl.Expr:
    """Of a count, 4,096 and 4.096 can mean only one thing. 8.000 could be 8, and is null."""
    is_grouped = text.str.contains(r"^[1-9][0-9]{0,2}([.,\s'’][0-9]{3})+$") & ~text.str.contains(
        r"^[0-9]+\.000$"
    )
    digits = pl.when(is_grouped).then(text.str.replace_all("[^0-9]", ""))
    return digits.otherwise(text.str.replace("[.,]00?$", "")).cast(pl.Int64, strict=False)


def plain_number(text: pl.Expr, mark: pl.Expr) -> pl.Expr:
    """The text with a decimal point and no thousands separators; null where that is a guess."""
    text = text.str.replace_many(_FULL_WIDTH)
    # Twice, because neighbouring groups share the digit that each match needs.
    for _ in range(2):
        text = text.str.replace_all(r"([0-9])[\s'’]([0-9]{3})", "${1}${2}")

    def is_grouped(separator: str) -> pl.Expr:
        return text.str.contains(_GROUPED.format(mark=separator))

    def groups_only(separator: str) -> pl.Expr:
        return ~text.str.contains(f"[0-9]{separator}[0-9]") | is_grouped(separator)

    without_commas = text.str.replace_all(",", "", literal=True)
    without_points = text.str.replace_all(r"([0-9])\.", "${1}")
    return (
        pl.when((mark == "point") & groups_only(","))
        .then(without_commas)
        .when((mark == "comma") & groups_only(r"\."))
        .then(without_points.str.replace_all(",", ".", literal=True))
        .when((mark == "unknown") & ~is_grouped(",") & ~is_grouped(r"\."))
        .then(text.str.replace_all(",", ".", literal=True))
    )
