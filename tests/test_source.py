"""Reading a kernel: its functions and loops, and the whole source in the page."""

import csv
import dataclasses
import io
import re
import zipfile

import pytest
from msgspec.structs import replace
from support import STORED, analysed, book, recorded, report, result
from test_output import HOSTILE, Page

import ncu_topdown
from ncu_topdown import Result, render
from ncu_topdown.analysis import listing
from ncu_topdown.launch import Code, CodeLine
from ncu_topdown.readers.sources import localise, missing_text
from ncu_topdown.renderers import highlight, outline, page
from ncu_topdown.result import Region


def with_text(change, name="transpose"):
    """The recorded kernel, with its source edited."""
    launch, code = recorded(name)
    sources = {file: change(text) for file, text in code.sources.items()}
    return Result(kernels=(analysed(launch, dataclasses.replace(code, sources=sources)),))


def lines_of(kernel):
    return kernel.source.files[0].lines


def test_only_the_page_has_the_whole_source():
    found = result("transpose")
    text = Page(html := render(found, "html")).text
    (source,) = recorded("transpose")[1].sources.values()
    assert all(line in text for line in source.splitlines())
    assert html.index('class="finding"') < html.index('class="listing"') < html.index('"explorer"')
    assert '<i class="t-k">for</i>' in html
    assert "cudaMalloc" in text
    for format in ("md", "json", "text", "csv"):
        assert "cudaMalloc" not in render(found, format)
    assert "cudaMalloc" not in render(found, "html", brief=True)


def test_lines_agree_with_the_hot_ones_and_sum_to_the_kernel():
    kernel = result("transpose").kernels[0]
    lines = lines_of(kernel)
    for hot in kernel.source:
        assert (lines[hot.line].share, lines[hot.line].stall) == (hot.share, hot.stall)
        assert set(hot.sass) <= set(lines[hot.line].sass)
    assert sum(line.share for line in lines.values()) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("name", "mark"),
    [("transpose", "bank conflicts: 32x the wavefronts"), ("private_bins", "local memory")],
)
def test_waste_is_marked_where_the_finding_is(name, mark):
    kernel = analysed(*recorded(name))
    assert mark in lines_of(kernel)[kernel.best.locations[0].line].waste


def test_a_padded_tile_has_no_waste():
    assert not any(line.waste for line in lines_of(result("transpose-padded").kernels[0]).values())


def test_no_source_leaves_all_text_out_and_says_so():
    found = ncu_topdown.analyse(report("transpose"), source_text=False)
    text = Page(render(found, "html")).text
    assert not re.search(r"cudaMalloc|tile\[tx\]|__global__", text)
    assert "--no-source left the text out" in text
    assert not found.kernels[0].warnings


def test_a_missing_source_says_why(tmp_path):
    for format in ("text", "md", "html", "json"):
        text = " ".join(render(result("transpose-no-source"), format).split())
        assert "holds no source of transpose.cu. Pass --source-root" in text
    code = recorded("transpose-no-source")[1]
    assert "no file under --source-root" in missing_text(code, tmp_path).message
    unread = dataclasses.replace(code, sources={line.file: "" for line in code.lines})
    assert "over 16 MiB" in missing_text(unread, tmp_path).message
    assert missing_text(recorded("transpose")[1], None) is None


def test_a_stored_result_shows_its_hot_lines_and_says_so(tmp_path):
    ncu_topdown.write(result("transpose"), tmp_path / "r.json")
    text = Page(render(ncu_topdown.analyse(tmp_path / "r.json"), "html")).text
    assert "A JSON result holds only the hot lines" in text
    assert ("__syncthreads" in text, "cudaMalloc" in text) == (True, False)


def test_source_stays_text_and_names_no_user():
    extra = f'\n{HOSTILE}\nFILE* f = fopen("/home/annlee/data/in.bin");\n/* {"x" * 9000}'
    html = render(with_text(lambda text: text + extra), "html")
    parsed = Page(html)
    assert ("img" in parsed.tags, parsed.tags.count("script")) == (False, 1)
    assert ("</script><img src=x>" in parsed.text, "fopen" in parsed.text) == (True, True)
    assert not re.search("annlee|[\x1b\u202e]|x{401}", html)


@pytest.mark.parametrize("file", ["k.cu", "k.py", "k.f90", "k.jl", "k.rs", "k"])
def test_highlighting_keeps_every_line(file):
    texts = ("\ufeff", "/* a <b>", '"""', "", "x = '&' */ # y", "")
    for part in (texts, texts[1:]):
        assert tuple(Page(str(each)).text for each in highlight.lines(file, part)) == part


def test_a_long_source_is_cut_to_the_kernel():
    found = with_text(lambda text: text + "int filler;\n" * listing.MAX_LINES)
    text = Page(render(found, "html")).text
    assert ("__global__" in text, "filler" in text, "too long to show" in text) == (
        True,
        False,
        True,
    )


def test_sass_and_the_page_are_bounded(monkeypatch):
    monkeypatch.setattr(listing, "MAX_INSTRUCTIONS", 3)
    monkeypatch.setattr(page, "MAX_SOURCE_ROWS", 60)
    kernel = with_text(str).kernels[0]
    ran = [line for line in lines_of(kernel).values() if line.instructions]
    assert len(ran) <= sum(len(line.sass) for line in ran) <= len(ran) + 3
    text = Page(render(Result(kernels=(kernel,) * 3), "html")).text
    assert "hottest of" in text
    assert text.count("only the hot lines are shown") == 2


@pytest.mark.parametrize("name", ["pipeline", "transpose-no-source"])
def test_every_link_leads_somewhere(name):
    html = render(result(name), "html")
    ids = re.findall(r' id="([^"]+)"', html)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r' href="#([^"]+)"', html)) <= set(ids)


def test_loops_are_in_every_format():
    kernel = analysed(*recorded("sgemm", 1))
    found, loop = Result(kernels=(kernel,)), kernel.regions[1]
    facts = (f"{loop.first_line}", f"{loop.trips:,.0f}", loop.stall)
    for text in (render(found), render(found, "md"), Page(render(found, "html")).text):
        assert re.search(r"Loop.*%.*:{}.*{}.*{}".format(*facts), text)
    cell = next(csv.DictReader(io.StringIO(render(found, "csv"))))["regions"]
    assert re.match(r"loop .*:{}.*%, {} trips, {}".format(*facts), cell)
    assert ncu_topdown.regions_frame(found).trips[1] == loop.trips


def test_regions_nest_as_rows():
    regions = (
        Region(kind="function", name="kernel", share=1),
        Region(kind="loop", share=0.9, parent=0),
        Region(kind="function", name="softmax", share=0.4, parent=1),
        Region(kind="function", name="exp", share=0.02, parent=2),
        Region(kind="function", name="mma", share=0.45, parent=1, callers=("scores", "values")),
    )
    kernel = replace(result("transpose").kernels[0], regions=regions)
    assert [(r.depth, r.title, round(r.share, 2), r.note) for r in outline.rows(kernel)] == [
        (0, "Loop", 0.9, ""),
        (1, "mma", 0.45, "called by scores, values"),
        *[(1, "softmax", 0.4, ""), (2, "exp", 0.02, ""), (2, "other lines", 0.38, "")],
        (1, "other lines", 0.05, ""),
        (0, "outside loops", 0.1, ""),
    ]
    titles = [row.title for row in outline.rows(kernel, 0.2)]
    assert titles == ["Loop", "mma", "softmax"]
    assert outline.text(kernel, 0.2, 9).endswith("and 1 more")


def test_called_functions_stay_unfolded():
    def call_a_helper(text):
        helpers = "__device__ void helper() {}\n__device__ void unused() {}\n"
        return text.replace("__syncthreads();", "helper(); // unused()") + helpers

    *_, helper, unused = lines_of(with_text(call_a_helper).kernels[0]).values()
    assert (helper.in_kernel, unused.in_kernel) == (True, False)


def test_one_released_template_among_the_current_ones(tmp_path):
    found = ncu_topdown.compare(result("pipeline"), result("pipeline"))
    with zipfile.ZipFile(STORED / "built-in-v1.zip") as archive:
        files = [
            name for name in archive.namelist() if re.match(r"templates/(?!report.md|_)\w", name)
        ]
        for name in files:
            (folder := tmp_path / name).mkdir(parents=True)
            (folder / folder.name).write_bytes(archive.read(name))
            format = "md" if ".md" in name else "html"
            assert found.kernels[0].best.title in render(
                found, format, templates=folder, brief=True
            )
            if format == "html":
                html = render(found, "html", templates=folder)
                assert html.count(".listing > summary .muted {") == 1, name
                ids = set(re.findall(r' id="([^"]+)"', html))
                assert set(re.findall(r' href="#([^"]+)"', html)) <= ids, name
    assert len(files) == 7


def test_a_virtual_environment_under_the_source_root_stays_a_librarys(tmp_path):
    file = tmp_path / ".venv/lib/python3.12/site-packages/triton/language/standard.py"
    file.parent.mkdir(parents=True)
    file.write_text("def sum(): ...")
    code = Code((CodeLine(0, "NOP", str(file), 1),), {}, {})
    (local,) = localise([code], book().is_library, tmp_path, None, True)
    assert (local.lines[0].file, local.lines[0].library) == ("triton/language/standard.py", True)
