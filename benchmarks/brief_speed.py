"""How long does `nvspec brief` take, against a bare WeasyPrint process on the HTML that it wrote?

The two take turns, and each ratio is the median of its rounds. Both write a tagged PDF.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SCENARIOS = Path(__file__).parent.parent / "specs" / "scenarios"
BARE = (
    "import sys, weasyprint;"
    " weasyprint.HTML(sys.argv[1], encoding='utf-8').write_pdf(sys.argv[2], pdf_tags={})"
)


def seconds(*arguments: object) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    shipped = ["nvlink", *sorted(path.stem for path in SCENARIOS.glob("*.toml"))]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=shipped)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print("| Briefing | `brief`, s | WeasyPrint, s | Ratio | Against an untagged PDF |")
    print("|---" * 5 + "|")
    for name in options.scenarios:
        with tempfile.TemporaryDirectory() as folder:
            command = ("-m", "nvspec", "brief", *[name] * (name != "nvlink"), "-o", folder)
            files = Path(folder, f"{Path(name).stem}.html"), Path(folder, "bare.pdf")
            rounds = [
                (seconds(*command), *(seconds("-c", BARE.format(t), *files) for t in (True, False)))
                for _ in range(options.rounds)
            ]
        brief, bare, _ = map(statistics.median, zip(*rounds, strict=True))
        ratios = (statistics.median(each[0] / each[n] for each in rounds) for n in (1, 2))
        cells = " | ".join(f"{ratio:.1f}x" for ratio in ratios)
        print(f"| `{name}` | {brief:.1f} | {bare:.1f} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
