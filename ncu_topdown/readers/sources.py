"""Make a report's source paths the project's own, and supply text that it did not import."""

import os.path
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from ncu_topdown.launch import CallSite, Code, CodeLine, Frame
from ncu_topdown.result import Location, Notice
from ncu_topdown.text import definitions
from ncu_topdown.text.decoding import decode
from ncu_topdown.text.paths import short_paths, without_homes

MAX_SOURCE_BYTES = 16 << 20
MAX_LINE = 400  # characters of a host line that are kept
_PACKAGES = re.compile(r"(^|/)(site|dist)-packages/")
_LIBRARY_ROOT = re.compile(r".*/(include|site-packages|dist-packages)/")


def localise(
    codes: Sequence[Code | None],
    is_library: Callable[[str], bool],
    root: Path | None,
    link: str | None,
    keep_text: bool,
) -> list[Code | None]:
    lines = [line for code in codes if code for line in code.lines]
    files = {line.file for line in lines if line.file}
    files |= {at.file for line in lines for at in line.callers}
    # Links need paths within the repository, which is the current folder unless one is given.
    search = root or (Path.cwd() if link else None)
    found = {file: inside for file in files if search and (inside := _find(file, search))}
    # A virtual environment inside the project does not make its packages the user's.
    found = {file: inside for file, inside in found.items() if not _PACKAGES.search(inside)}
    library = {file for file in files if file not in found and is_library(file)}
    own = files - library - set(found)
    short = short_paths({file: _parts(file) or ("unnamed",) for file in own}) | found
    short |= {file: _shorten_library(file) for file in library}
    texts = {file: _read(root / found[file]) for file in found if root and keep_text}
    links = {
        short[file]: f"{link.rstrip('/')}/{quote(short[file])}"
        for file in (found or files - library)
        if link
    }

    @cache
    def callers(chain: tuple[CallSite, ...]) -> tuple[CallSite, ...]:
        return tuple(CallSite(short[at.file], at.line, at.file in library) for at in chain)

    def shortened(line: CodeLine) -> CodeLine:
        if not line.file:
            return line
        file, is_library = short[line.file], line.file in library
        return replace(line, file=file, library=is_library, callers=callers(line.callers))

    def convert(code: Code) -> Code:
        sources = texts | dict(code.sources) if keep_text else {}
        return replace(
            code,
            lines=tuple(map(shortened, code.lines)),
            sources={short[file]: text for file, text in sources.items() if file in short},
            links=links,
        )

    return [code and convert(code) for code in codes]


def locate_frames(
    frames: Collection[Frame], root: Path | None, link: str | None, keep_text: bool
) -> dict[Frame, Location]:
    """The user's stack frames as places that may be shared, under the rules for source paths."""
    ordered = list(frames)
    as_code = Code(tuple(CodeLine(0, "", each.file, each.line) for each in ordered), {}, {})
    (code,) = localise([as_code], lambda _: False, root, link, keep_text)
    assert code
    texts = {file: definitions.lines(text) for file, text in code.sources.items()}

    def location(file: str, line: int) -> Location:
        lines, url = texts.get(file, []), code.links.get(file)
        text = without_homes(lines[line - 1].strip()[:MAX_LINE]) if line <= len(lines) else None
        return Location(file=file, line=line, text=text or None, url=url and f"{url}#L{line}")

    return {
        frame: location(short.file or "", frame.line)
        for frame, short in zip(ordered, code.lines, strict=True)
    }


def missing_text(code: Code, root: Path | None) -> Notice | None:
    """Why some of the user's files in localised code have no text, if so."""
    own = {at.file for line in code.lines for at in line.chain if not at.library}
    if not (files := sorted(file for file in own if not code.sources.get(file))):
        return None
    which = ", ".join(files[:3]) + (f" and {len(files) - 3:,} more" if files[3:] else "")
    if root is None:
        remedy = ". Pass --source-root DIR, or profile with --import-source yes."
    elif all(file in code.sources for file in files):
        remedy = (
            f", and the file under --source-root is empty or over {MAX_SOURCE_BYTES >> 20} MiB."
        )
    else:
        remedy = ", and no file under --source-root matches the end of the recorded path."
    return Notice(code="no_source", message=f"The report holds no source of {which}{remedy}")


def _parts(file: str) -> tuple[str, ...]:
    path = PurePosixPath(os.path.normpath(file.replace("\\", "/")).replace("\\", "/"))
    return tuple(part for part in path.parts if not re.fullmatch(r"/+|\.\.|\w:", part))


def _find(file: str, root: Path) -> str | None:
    """The longest ending of a recorded path that is a file inside the root."""
    parts = _parts(file)
    for start in range(len(parts)):
        candidate = root.joinpath(*parts[start:])
        if os.path.isfile(candidate) and candidate.resolve().is_relative_to(root.resolve()):
            return "/".join(parts[start:])
    return None


def _read(path: Path) -> str:
    return decode(path.read_bytes()) if path.stat().st_size <= MAX_SOURCE_BYTES else ""


def _shorten_library(file: str) -> str:
    path = "/" + "/".join(_parts(file))
    return _LIBRARY_ROOT.sub("", path) if _LIBRARY_ROOT.match(path) else path.rpartition("/")[2]
