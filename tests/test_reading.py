"""Containers, workers and the files that people really have."""

import os
import random
import signal
import subprocess
import sys
import time

import psutil
import pytest
import zstandard
from support import COMMAND, cli, needs_posix, report, result, unpacked

import ncu_topdown
from ncu_topdown.errors import InputError
from ncu_topdown.readers import container, early, pool


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "git lfs pull"),
        (b"\x7fELF\2\1\1" + bytes(500), "not an Nsight Compute report"),
        (b"hello\n", "not an Nsight Compute report"),
        (b"\xfd7zXZ\0", "xz"),
        (b"NV", "cut short"),
        (b"NVR\0\2\0\0\0\x08\7", "holds no launches"),
        (b"NVR\0" + b"\xff" * 99, "cut short or damaged"),
        (zstandard.compress(b"something else"), "not an Nsight Compute report"),
        (zstandard.compress(b"NVR\0" + bytes(100 << 20)), "the limit"),
        (None, "no such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_gets_one_line(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "r.ncu-rep").write_bytes(content)
    done = cli("r.ncu-rep", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert len(done.stderr.splitlines()) == 1
    assert cause in done.stderr
    assert not list(tmp_path.glob("*.topdown.*"))


def test_packed_and_plain_agree_whatever_they_are_called(tmp_path):
    for name, content in {
        "a.ncu-repz": unpacked("transpose"),
        "é b": report("transpose").read_bytes(),
    }.items():
        (tmp_path / name).write_bytes(content)
        assert ncu_topdown.analyse(tmp_path / name).kernels == result("transpose").kernels


@pytest.mark.parametrize(
    "whole", [unpacked("pipeline"), report("pipeline").read_bytes()], ids=["plain", "packed"]
)
def test_a_cut_report_is_analysed_as_far_as_it_is_whole(tmp_path, whole):
    (tmp_path / "cut").write_bytes(whole[: len(whole) * 3 // 4])
    found = ncu_topdown.analyse(tmp_path / "cut")
    assert [warning.code for warning in found.warnings] == ["truncated"]
    assert 0 < sum(kernel.launches for kernel in found.kernels) < 7


def test_a_cut_anywhere_inside_a_block_shows(tmp_path):
    whole, path = unpacked("transpose-default-set"), tmp_path / "cut"
    path.write_bytes(whole)
    blocks = container.inspect(path).blocks
    edges = {blocks[0].start, *(block.end for block in blocks)}
    near_edges = [edge + step for edge in edges for step in (-1, 0, 1, 4, 5)]
    for size in random.Random(1).sample(range(4, len(whole)), 200) + near_edges:
        path.write_bytes(whole[:size])
        assert container.inspect(path).truncated == (min(size, len(whole)) not in edges)


def test_the_container_walk_survives_any_bytes(tmp_path):
    whole, path, rng = unpacked("transpose-default-set"), tmp_path / "r", random.Random(2)
    path.write_bytes(whole)
    starts = [at for block in container.inspect(path).blocks for at in (block.start, block.payload)]
    for _ in range(300):
        damaged = bytearray(whole)
        for _ in range(3):
            damaged[min(rng.choice(starts) + rng.randrange(24), len(whole) - 1)] = rng.randrange(
                256
            )
        path.write_bytes(damaged)
        for part in container.slices(container.inspect(path)).values():
            assert container.extract(part, with_code=True).startswith(container.MAGIC)


def test_session_settings_come_from_the_container():
    flushed, kept = (result(name).kernels[0].setup for name in ("transpose", "transpose-no-source"))
    assert (flushed.clock_control, flushed.cache_control, kept.cache_control) == (
        "none",
        "all",
        "none",
    )


SABOTEUR = """
import os, time
from ncu_topdown.readers import actions, worker
real = actions.read_launches
def read(report, wanted):
    launches = real(report, wanted)
    if "(int)1" in launches[0].demangled_name:
        {}
    return launches
actions.read_launches = read
worker.serve()
"""


@pytest.mark.parametrize(
    ("fault", "word"),
    [("os._exit(9)", "crashed"), ("time.sleep(600)", "hung"), ("1 / 0", "ZeroDivisionError")],
)
def test_a_lost_worker_costs_one_named_launch(monkeypatch, fault, word):
    monkeypatch.setattr(pool, "WORKER", [sys.executable, "-c", SABOTEUR.format(fault)])
    monkeypatch.setattr(pool, "TIMEOUT_SECONDS", 10.0)
    found = ncu_topdown.analyse(report("pipeline"))
    assert sum(kernel.launches for kernel in found.kernels) == 6
    (warning,) = found.warnings
    assert warning.code == "unreadable_launch"
    assert word in warning.message
    assert "launch 6 (gather)" in warning.message


def test_a_reader_that_cannot_be_imported_is_no_crash(monkeypatch, tmp_path):
    (tmp_path / "ncu_report.py").write_text("import its_native_library")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(ncu_topdown.InputError, match=r"cannot be loaded .*its_native_library"):
        ncu_topdown.analyse(report("pipeline"))


def test_a_launch_whose_worker_died_is_read_again(monkeypatch, tmp_path):
    once = f"os.path.exists({str(tmp_path)!r}) and (os.rmdir({str(tmp_path)!r}), os._exit(9))"
    expected = result("pipeline")
    monkeypatch.setattr(pool, "WORKER", [sys.executable, "-c", SABOTEUR.format(once)])
    assert ncu_topdown.analyse(report("pipeline")) == expected
    assert not tmp_path.exists()


@pytest.mark.parametrize("fault", ["pass", "os._exit(9)", "1 / 0"])
def test_a_lone_launch_warms_its_worker_up_and_loses_nothing_by_it(monkeypatch, tmp_path, fault):
    mark, expected = tmp_path / "warm", result("transpose")
    script = (
        "import os\nfrom ncu_topdown.readers import actions, worker\n"
        "real = actions.start_disassembler\n"
        f"def start(report): real(report); os.mkdir({str(mark)!r}); {fault}\n"
        "actions.start_disassembler = start\nworker.serve()"
    )
    monkeypatch.setattr(pool, "WORKER", [sys.executable, "-c", script])
    assert ncu_topdown.analyse(report("transpose")) == expected
    assert mark.exists()


def test_a_spare_worker_serves_the_next_pool_and_ends_with_it(monkeypatch):
    monkeypatch.setattr(pool, "_spare", [])
    pool.start_spare()
    (spare,) = pool._spare
    assert ncu_topdown.analyse(report("transpose")).kernels[0].code_analysed
    assert (pool._spare, spare.bytes_read > 0, spare.process.poll() is None) == ([], True, False)


def test_a_report_that_was_opened_early_is_read_by_its_one_worker(monkeypatch):
    started, real, expected = [], pool._Worker, result("box_blur")
    monkeypatch.setattr(pool, "_Worker", lambda: started.append(real()) or started[-1])
    with early.opened([report("box_blur")]):
        assert len(started) == 1
        assert ncu_topdown.analyse(report("box_blur")) == expected
    assert (len(started), started[0].process.poll() is None) == (1, False)


def test_opening_early_changes_no_other_file_and_no_message(tmp_path):
    empty, expected = tmp_path / "empty.ncu-rep", result("transpose")
    empty.touch()
    with early.opened([report("box_blur")]):
        assert ncu_topdown.analyse(report("transpose")) == expected
    with early.opened([empty]), pytest.raises(InputError, match="the file is empty"):
        ncu_topdown.analyse(empty)


def test_workers_are_recycled_and_the_result_is_the_same(monkeypatch):
    started, real = [], pool._Worker
    monkeypatch.setattr(pool, "RECYCLE_AFTER_BYTES", 2 * pool.LAUNCH_BYTES)
    monkeypatch.setattr(pool, "_Worker", lambda: started.append(real()) or started[-1])
    assert ncu_topdown.analyse(report("pipeline"), jobs=3) == result("pipeline")
    assert len(started) > 3
    assert all(worker.process.poll() is not None for worker in started)


@needs_posix
@pytest.mark.parametrize("sign", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interrupt_leaves_no_workers_and_no_files(tmp_path, sign):
    process = psutil.Popen(
        [*COMMAND, report("row_sum").parent],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(getattr(signal, sign), signal.SIG_DFL),
    )
    while len(workers := process.children()) < min(os.cpu_count(), 2) and process.poll() is None:
        time.sleep(0.02)
    process.send_signal(getattr(signal, sign))
    assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert not any(worker.is_running() for worker in workers)
    assert not list(tmp_path.iterdir())


def test_an_unguarded_script_works_under_spawn(tmp_path):
    (tmp_path / "script.py").write_text(
        "import multiprocessing, sys, ncu_topdown\n"
        "multiprocessing.set_start_method('spawn')\n"
        "print(len(ncu_topdown.analyse(sys.argv[1], jobs=2).kernels))\n"
    )
    output = subprocess.check_output([sys.executable, tmp_path / "script.py", report("pipeline")])
    assert output.split() == [b"3"]
