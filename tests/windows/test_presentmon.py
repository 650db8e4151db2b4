"""The source of ScreenTime, against a scripted stand-in. The fixture checks that none stays behind."""

import os
import subprocess

import numpy as np
import pytest
from win32more.Windows.Win32 import Security

from framepath.errors import FramepathError
from framepath.host.windows import FREQUENCY_HZ, qpc_to_ns
from framepath.presentmon import program as presentmon_program
from framepath.presentmon import rights
from framepath.results.marks import FRAME_COLUMNS, MISSING, empty_table
from framepath.results.records import Settings
from framepath.screen import presentmon
from framepath.session.recording import RecordOptions, record

from support.captures import HEADERS, edited, simulate, table, text
from support.measuring import Measured, baseline
from support.presentmon import eventually
from support.presentmon_script import UNTIL_DISPLAYED_MS

pytestmark = pytest.mark.windows

TRUTH = simulate(process_id=os.getpid())


def output(frames=TRUTH, column_set="default"):
    return text(table(frames, column_set, FREQUENCY_HZ), line_end="\r\n").encode()


def ns(ticks):
    return MISSING if ticks is None else qpc_to_ns(ticks, FREQUENCY_HZ)


def start(program):
    return presentmon.start_presentmon(program, lambda *_: None, Settings(blocks=6, signals=500))


def filled(source, truth=TRUTH):
    frames = empty_table(FRAME_COLUMNS, len(truth))
    frames["present_start"][:] = [ns(frame.present - 20) for frame in truth]
    frames["present_end"][:] = [ns(frame.present_end) for frame in truth]
    source.attend()
    source.fill(frames, 0)
    return frames


def wait_for_row(source, frame):
    eventually(lambda: filled(source, [frame])["screen_state"][0] != MISSING or source.failure)


@pytest.mark.parametrize("column_set", HEADERS)
def test_each_frame_gets_its_own_screen_time(stand_in, column_set):
    overlay = [frame._replace(swap_chain=1, present=frame.present - 5) for frame in TRUTH[:40:3]]
    source = start(stand_in("success", output(TRUTH[1:-2] + overlay, column_set)).program)
    wait_for_row(source, TRUTH[-3])
    frames = filled(source)
    source.finish()
    assert (source.failure, source.child.process.returncode) == (None, 0)
    assert frames["screen_time"].tolist() == [MISSING, *(ns(f.screen) for f in TRUTH[1:-2]), MISSING, MISSING]
    assert frames["screen_state"][1:-2].tolist() == [int(f.screen is not None) for f in TRUTH[1:-2]]
    assert (frames["screen_state"][[0, -2, -1]] == MISSING).all()
    assert frames["presentmon_gpu_busy_ns"][1:-2] == pytest.approx(
        [ns(f.gpu_busy) for f in TRUTH[1:-2]], abs=51
    )
    assert (frames["gpu_end_ticks"] == MISSING).all()
    assert source.presentmon_mode == "Hardware: Independent Flip"


def test_it_captures_this_process_in_a_session_of_our_own_name(stand_in):
    fake, told = stand_in("success", b""), []
    source = presentmon.start_presentmon(fake.program, lambda *ids: told.append(ids), Settings(blocks=1))
    fake.capturing()
    source.finish()
    source.abort()
    (call,) = fake.calls()
    assert (call["process_id"], call["session_name"]) == (os.getpid(), "framepath")
    assert call["qpc_time"] and call["output_stdout"] and call["terminate_after_timed"] and call["timed"] > 0
    assert call["set_circular_buffer_size"] > 2048 and call["track_hybrid_present"]
    assert source.presentmon_version == "2.5.1"
    assert told == [(fake.program, source.child.process.pid)]


@pytest.mark.measures
def test_in_a_real_run_every_frame_is_joined_to_the_row_of_its_own_present(stand_in, tmp_path):
    fake = stand_in("success")
    run = Measured(tmp_path, *baseline(2, 30), "--windowed", "--presentmon", fake.program, env=fake.env)
    shown, timeline = run.summary["presentation"], run.timeline
    assert (shown["displayed"], shown["presentmon_version"]) == (shown["presented"], "2.5.1")
    began_ns = timeline["screen_time"] - UNTIL_DISPLAYED_MS * 1_000_000
    assert ((timeline["present_start"] <= began_ns) & (began_ns <= timeline["present_end"])).all()
    assert (timeline.stage_ms("window_copy") > 0).all()


def test_an_older_release_is_given_no_option_that_it_would_refuse(stand_in):
    fake = stand_in("old release", b"")
    source = start(fake.program)
    fake.capturing()
    source.finish()
    (call,) = fake.calls()
    assert (call["set_circular_buffer_size"], call["track_hybrid_present"]) == (None, False)
    assert (source.presentmon_version, source.cross_gpu) == ("2.0.0", None)


@pytest.mark.parametrize("crossed", [False, True])
def test_presents_that_cross_gpus_are_recorded(stand_in, crossed):
    header, *rows = output().decode().splitlines()
    lines = [f"{header},HybridPresent", *(f"{row},{crossed:d}" for row in rows), ""]
    source = start(stand_in("success", "\r\n".join(lines).encode()).program)
    wait_for_row(source, TRUTH[-1])
    source.finish()
    assert source.cross_gpu is crossed


def test_if_it_started_too_late_to_see_the_swap_chain_crossing_is_unknown(stand_in, monkeypatch):
    monkeypatch.setattr("framepath.presentmon.process.START_S", 0)
    header, *rows = output().decode().splitlines()
    lines = [f"{header},HybridPresent", *(f"{row},0" for row in rows), ""]
    source = start(stand_in("success", "\r\n".join(lines).encode()).program)
    wait_for_row(source, TRUTH[-1])
    source.finish()
    assert (source.failure, source.cross_gpu) == (None, None)


def test_without_the_right_to_trace_it_is_not_started(stand_in, monkeypatch):
    monkeypatch.setattr(rights, "TRACERS", (Security.WinWorldSid,))
    assert rights.may_trace()
    monkeypatch.setattr(rights, "TRACERS", (Security.WinBuiltinGuestsSid,))
    fake = stand_in("success", b"")
    assert "Performance Log Users" in start(fake.program).failure
    assert not fake.calls()


def test_a_cut_row_waits_for_its_end_even_across_blocks(stand_in):
    whole = output()
    cut = len(output(TRUTH[:31])) - 30
    fake = stand_in("success", whole[:cut])
    source = start(fake.program)
    wait_for_row(source, TRUTH[29])
    assert np.flatnonzero(filled(source)["screen_state"] != MISSING).tolist() == list(range(30))
    source.begin_block()
    fake.say(whole[cut:-30])
    wait_for_row(source, TRUTH[-2])
    source.finish()
    assert source.failure is None
    assert np.flatnonzero(filled(source)["screen_state"] != MISSING).tolist() == list(range(30, 59))


def test_a_change_of_present_mode_is_reported_and_a_passing_one_is_not(stand_in):
    modes = iter(["Composed: Copy with GPU GDI"] + ["Composed: Flip"] * 19 + ["Hardware: Legacy Flip"] * 40)
    rows = edited(table(TRUTH, frequency_hz=FREQUENCY_HZ), PresentMode=lambda _: next(modes))
    source = start(stand_in("success", text(rows).encode()).program)
    wait_for_row(source, TRUTH[-1])
    filled(source)
    source.finish()
    assert source.presentmon_mode == "Hardware: Legacy Flip, Composed: Flip"


def test_access_denied_names_both_remedies(stand_in):
    fake = stand_in("denied")
    source = start(fake.program)
    wait_for_row(source, TRUTH[0])
    assert "administrator" in source.failure and "Performance Log Users" in source.failure
    assert not source.presentmon_running and not source.reports_late
    assert len(fake.calls()) == 1


@pytest.mark.parametrize(
    ("scenario", "words"), [("lost events", "12 ETW events"), ("overflow", "3 overflowed")]
)
def test_losses_that_it_admits_at_the_end_are_a_failure(stand_in, scenario, words):
    source = start(stand_in(scenario, output()).program)
    wait_for_row(source, TRUTH[-1])
    assert source.failure is None
    source.finish()
    assert words in source.failure


def test_one_that_will_not_quit_is_killed_and_not_trusted(stand_in, monkeypatch):
    monkeypatch.setattr("framepath.presentmon.process.QUIT_S", 1)
    source = start(stand_in("deaf", output()).program)
    wait_for_row(source, TRUTH[-1])
    source.finish()
    assert "did not end" in source.failure


def test_a_stall_and_a_hidden_window_are_told_apart(stand_in):
    for frames, words in ([], "stalled"), ([frame._replace(screen=None) for frame in TRUTH], "hidden"):
        fake = stand_in("success", output(frames))
        source = start(fake.program)
        fake.capturing()
        if frames:
            wait_for_row(source, TRUTH[-1])
        source.give_up(5)
        assert words in source.failure and not source.reports_late


def test_when_it_is_killed_its_session_is_ended(stand_in):
    fake = stand_in("success", output())
    source = start(fake.program)
    fake.capturing().kill()
    source.child.process.wait()
    assert fake.session.exists()
    frames = filled(source)
    assert "ended before the run did" in source.failure and not fake.session.exists()
    assert (frames["screen_time"] == MISSING).all()


def test_a_session_that_a_crash_leaked_is_taken_over(stand_in):
    fake = stand_in("success", output())
    fake.session.touch()
    source = start(fake.program)
    wait_for_row(source, TRUTH[-1])
    source.finish()
    assert source.failure is None


def test_the_users_own_capture_is_left_alone(stand_in):
    theirs = stand_in("success", b"")
    with subprocess.Popen([theirs.program], stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        session = theirs.folder / "PresentMon.session"
        eventually(session.exists)
        source = start(stand_in("success", output()).program)
        wait_for_row(source, TRUTH[-1])
        source.finish()
        presentmon_program.end_capture(theirs.program, process.pid)
        survived = process.poll() is None and session.exists()
        session.unlink()
    assert survived


def test_output_that_is_no_frame_log_is_a_failure(stand_in):
    source = start(stand_in("success", b"Usage: another program\r\nwith two lines\r\n").program)
    wait_for_row(source, TRUTH[0])
    assert "not a frame log" in source.failure


def test_a_program_that_is_absent_or_is_none_gives_a_reason_without_its_path(tmp_path):
    path = tmp_path / "secret-name.exe"
    absent = start(path).failure
    path.write_text("not a program")
    unusable = start(path).failure
    assert "not found at the path that was given" in absent and "could not be started" in unusable
    for reason in absent, unusable:
        assert "framepath can download it" in reason and "secret-name" not in reason


def test_a_second_framepath_leaves_the_first_ones_session_alone(stand_in, tmp_path):
    fake = stand_in("success", output())
    first = start(fake.program)
    wait_for_row(first, TRUTH[-1])
    second = start(fake.program)
    # As the supervisor of a worker that has gone does.
    presentmon_program.end_capture(fake.program, os.getpid())
    calls, reason = len(fake.calls()), second.failure
    with pytest.raises(FramepathError, match="Another framepath"):
        record(tmp_path / "a.framepath", RecordOptions(process=str(os.getpid()), presentmon=fake.program))
    first.finish()
    second.abort()
    assert (calls, first.failure) == (1, None)
    assert "Another framepath" in reason
    third = start(fake.program)
    third.finish()
    assert third.failure is None
