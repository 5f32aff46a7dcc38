"""`ncu-topdown REPORT...`"""

import re
import threading
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ncu_topdown.cli import common
from ncu_topdown.cli.common import option
from ncu_topdown.errors import InputError
from ncu_topdown.renderers.registry import FORMATS, format_of
from ncu_topdown.version import __version__


class Decimal(StrEnum):
    point = "point"
    comma = "comma"


def _version(asked: bool) -> None:
    if asked:
        typer.echo(f"ncu-topdown {__version__}")
        raise typer.Exit


def analyse(
    reports: Annotated[
        list[Path],
        typer.Argument(
            metavar="REPORT", help="Reports, CSV exports, folders of them, or one JSON result."
        ),
    ],
    output: common.Outputs = None,
    format: common.Formats = None,
    brief: common.Brief = False,
    top: common.Top = 10,
    kernel: common.KernelPattern = None,
    nvtx: common.NvtxRange = None,
    baseline: common.Baseline = None,
    fail_on_regression: common.Limit = None,
    fail_on_total: common.TotalLimit = None,
    variants: common.Variants = False,
    pair: Annotated[
        list[str] | None,
        option(metavar="OLD=NEW", help="Compare two kernels of different names. Repeatable."),
    ] = None,
    source_root: Annotated[
        Path | None, option(metavar="DIR", help="Where to find source that was not imported.")
    ] = None,
    source_url: Annotated[
        str | None,
        option(metavar="URL", help="Link lines to URL/file#Lline: https://HOST/REPO/blob/COMMIT."),
    ] = None,
    no_source: Annotated[bool, option("--no-source", help="Leave source text out.")] = False,
    rules: common.Rules = None,
    templates: common.Templates = None,
    decimal: Annotated[
        Decimal | None, option(help="A CSV export's decimal mark, where it is ambiguous.")
    ] = None,
    jobs: Annotated[
        int | None, option(metavar="N", min=1, help="Worker processes (default 2).")
    ] = None,
    verbose: common.Verbose = False,
    version: Annotated[
        bool, option("--version", is_eager=True, callback=_version, help="Show the version.")
    ] = False,
) -> None:
    """Say what limits each kernel in an Nsight Compute report, which line to change, and how much
    that would gain. Prints a summary, and writes REPORT.topdown.html and .md to this folder.

    Other commands, each with its own --help: collect, explain, check-rules.

    Exit status: 0 done, 1 a gate failed, 2 any error.
    """
    from ncu_topdown import api
    from ncu_topdown.readers.inputs import expand
    from ncu_topdown.renderers.files import check_targets

    old = common.only_baseline(baseline)
    # A label's brackets may hold an equals sign.
    pairs = [re.split(r"=(?![^\[]*\])", each, maxsplit=1) for each in pair or ()]
    if any(len(names) != 2 for names in pairs):
        raise InputError("--pair takes OLD=NEW")
    files = common.targets(reports[0], output, format)
    check_targets(files, expand([*reports, *filter(None, [old])]))
    with common.progress_bar() as bar:
        compiling = threading.Thread(target=_compile_templates, args=(files, brief), daemon=True)

        def progress(what: str, done: int, total: int) -> None:
            # From here on this process mostly waits for its workers.
            if compiling.ident is None and files and templates is None:
                compiling.start()
            if bar:
                bar(what, done, total)

        result = api.analyse(
            reports,
            top=top,
            kernel=kernel,
            nvtx=nvtx,
            rules=rules or (),
            source_root=source_root,
            source_url=source_url,
            source_text=not no_source,
            decimal=decimal.value if decimal else None,
            jobs=jobs,
            progress=progress,
            variants=variants,
            baseline=old,
            pairs={names[0]: names[1] for names in pairs},
            fail_on_regression=fail_on_regression,
            fail_on_total=fail_on_total,
        )
        if compiling.ident is not None:
            compiling.join()
    common.deliver(result, files, format, templates, brief)


def _compile_templates(files: Sequence[Path], brief: bool) -> None:
    for name in dict.fromkeys(map(format_of, files)):
        if FORMATS[name].templated:
            from ncu_topdown.renderers.templating import preload

            preload(name, brief)


def main(arguments: Sequence[str], name: str) -> None:
    common.run(analyse, arguments, name)
