"""Fuzz a parser: python scripts/fuzz.py figure|table|log|prose [libFuzzer's options].

Needs `pip install atheris`. An input is plain text, or edits to one of the parser's samples.
"""

import struct
import sys
import tempfile
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
with atheris.instrument_imports(include=["nvspec"], enable_loader_override=False):
    import parsers

    from nvspec import load_specs


def main() -> None:
    parser, specs = getattr(parsers, sys.argv.pop(1)), load_specs()

    def try_one(data: bytes) -> None:
        if len(data) < 5 or data[0] < 32:
            text = data[1:].decode(errors="ignore")
        else:
            edits = struct.iter_unpack(
                "HH", data[1 : 1 + min((len(data) - 1) // 4, 1 + data[1] % 12) * 4]
            )
            text = parsers.garbled(parser, data[0], edits)
        try:
            parser(text, specs, Path(folder))
        except BaseException:
            print(f"The input was {text!r}", file=sys.stderr)
            raise

    with tempfile.TemporaryDirectory() as folder:
        atheris.Setup([sys.argv[0], "-len_control=0", "-max_len=160", *sys.argv[1:]], try_one)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
