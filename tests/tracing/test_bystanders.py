"""A traced result, and its reports, name a program only where the answer needs it."""

import pytest
from msgspec.structs import replace

from framepath import summarize
from framepath.analysis.run.summary import describe_run
from framepath.reports.subject import subject_of
from framepath.reports.terminal.screen import whole_page
from framepath.results.machine import Telemetry
from framepath.results.reader import load
from framepath.results.trace import PROCESS, GpuUser, Suspect
from framepath.results.writer import ResultWriter
from framepath.session import series
from framepath.session.job import make_job

from support.traces import HOG, traced_result

BYSTANDERS = ("diary", "dating-app", "player")


def with_bystanders(**options):
    """One was on a path for 20 µs, one was busy elsewhere, and one used the GPU."""

    def in_the_way(script, _frame, start, end):
        script.run(1, HOG, start, end - 21_000)
        script.run(1, HOG + 1, end - 20_000, end)

    result = traced_result(in_the_way, names={HOG + 1: "diary"}, **options)
    for block in result.blocks:
        block.suspects = [Suspect(PROCESS, "dating-app", 0.9), Suspect(PROCESS, "backup", 0.1)]
        block.gpu_users, block.telemetry = [GpuUser("player", 0.2)], Telemetry(other_cpu_cores=1)
    return result


def measured(monkeypatch, result, path, ending="complete"):
    def supervise(_job, keep, _tell, path):
        for count in range(1, len(result.blocks) + 1):
            keep(replace(result, complete=False, blocks=result.blocks[:count]))
        if ending != "killed":
            keep(
                replace(
                    result, complete=ending == "complete", stop_reason=(ending == "stopped" and "No.") or None
                )
            )
        return result

    monkeypatch.setattr(series, "supervise", supervise)
    return series.measure(make_job({}), path and ResultWriter(path), print)


@pytest.mark.parametrize("ending", ["complete", "stopped", "killed"])
def test_the_file_names_the_culprit_alone_however_the_run_ends(monkeypatch, tmp_path, ending):
    path, before = tmp_path / "r.framepath", describe_run(with_bystanders()).causes.of_mode("baseline")
    measured(monkeypatch, with_bystanders(), path, ending)
    assert [name for name in BYSTANDERS if name.encode() in path.read_bytes()] == []
    after = describe_run(load(path)).causes.of_mode("baseline")
    assert (after.culprits, after.minor_ms) == (before.culprits, pytest.approx(before.minor_ms))


def test_the_gpus_user_is_kept_where_the_time_went_to_the_gpu(monkeypatch, tmp_path):
    for path in tmp_path / "r.framepath", None:
        kept = str(summarize(measured(monkeypatch, with_bystanders(stage="gpu_execution"), path)))
        assert [name for name in (*BYSTANDERS, "backup") if name in kept] == ["player"]


@pytest.mark.parametrize("stage", ["signal_to_consumer_wake", "cpu_processing"])
def test_the_report_of_a_file_that_has_every_name_leaves_them_out(stage):
    page = subject_of([with_bystanders(stage=stage)]).page
    text = whole_page(page).plain + repr(page.details())
    assert [name for name in BYSTANDERS if name in text] == []
