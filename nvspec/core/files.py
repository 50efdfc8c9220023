"""Where the bundled files are, and how a file is read, named and written."""

import io
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from nvspec.core.errors import NvspecError, unusable
from nvspec.core.limits import TABLE, Limit

_PIECE_BYTES = 1 << 20
_ELSEWHERE = "Choose another place with -o."
_PACKAGE = Path(__file__).resolve().parent.parent

# Starts the name of a file that a team's spec set inherits, and so cannot edit.
BUNDLED_PREFIX = "bundled:"


def bundled(folder: str) -> Path:
    """`specs` or `templates`: inside an installed wheel, or beside the package in a checkout."""
    packaged = _PACKAGE / "_bundled" / folder
    return packaged if packaged.is_dir() else _PACKAGE.parent / folder


def shown(path: Path) -> str:
    """The path as messages give it: relative to the working folder where it lies below that."""
    here = Path.cwd()
    return (path.relative_to(here) if path.is_relative_to(here) else path).as_posix()


def repository_root(start: Path) -> Path | None:
    folder = start.resolve()
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


def read_bytes(path: Path, limit: Limit = TABLE) -> bytes:
    try:
        with path.open("rb") as stream:
            limit.check(os.fstat(stream.fileno()).st_size, shown(path))
            return read_stream(stream, limit, shown(path))
    except OSError as error:
        cause = f"The file cannot be opened: {(error.strerror or 'no reason given').lower()}."
        raise unusable(shown(path), cause, "Check the path.") from error


def read_stream(stream: BinaryIO, limit: Limit, file: str) -> bytes:
    """A piece at a time, because a pipe does not tell its size and may have no end."""
    content = io.BytesIO()
    while piece := stream.read(_PIECE_BYTES):
        content.write(piece)
        limit.check(content.tell(), file)
    return content.getvalue()


def write_whole(path: Path, content: bytes, remedy: str = _ELSEWHERE) -> None:
    with drafted(path, remedy) as draft:
        draft.write_bytes(content)


def write_together(contents: Mapping[Path, bytes]) -> None:
    """No file is replaced until all are written, so that a full disk leaves a matching set."""
    with ExitStack() as drafts:
        for path, content in contents.items():
            drafts.enter_context(drafted(path)).write_bytes(content)


@contextmanager
def drafted(path: Path, remedy: str = _ELSEWHERE) -> Iterator[Path]:
    """Write beside the target and rename, so that a failure leaves the earlier file whole."""
    draft = path.parent / f".{path.name}.{os.getpid()}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.touch()
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        cause = (error.strerror or str(error) or "no reason given").lower()
        raise NvspecError(f"Could not write {shown(path)}: {cause}. {remedy}") from error
