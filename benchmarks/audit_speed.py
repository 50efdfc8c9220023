"""Is the time of `nvspec audit` linear in a document's length?

A page is 500 words of the passages in tests/prose_cases.txt, which hold a figure in every few
words, among plain sentences. The peer is a Markdown parser on the same text.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CASES = Path(__file__).parent.parent / "tests" / "prose_cases.txt"
PLAIN = "How a job is split decides which of its exchanges wait for the interconnect, and how long."
PEER = "import sys, markdown_it; markdown_it.MarkdownIt().parse(open(sys.argv[1]).read())"


def document(pages: int) -> str:
    passages = re.sub(r"(?m)^# .*\n|\{[-+?~]\}", "", CASES.read_text(encoding="utf-8")).split(
        "\n\n"
    )
    chooser, parts, words = random.Random(0), [], 0
    while words < 500 * pages:
        parts += [chooser.choice(passages), " ".join([PLAIN] * 3)]
        words += sum(len(each.split()) for each in parts[-2:])
    return "\n\n".join(each for each in parts if "<table" not in each)


def seconds(*arguments: object) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, check=False)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=int, default=[1, 100, 1000])
    print("| Pages | `audit`, s | markdown-it-py, s | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "document.md")
        seconds("-m", "nvspec", "show")
        for pages in parser.parse_args().pages:
            path.write_text(document(pages), encoding="utf-8")
            own, peer = (
                seconds("-m", "nvspec", "audit", path, "--format", "json"),
                seconds("-c", PEER, path),
            )
            print(f"| {pages:,} | {own:.1f} | {peer:.2f} | {own / peer:.0f}x |", flush=True)


if __name__ == "__main__":
    main()
