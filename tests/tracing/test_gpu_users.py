"""The GPU's other users: from each driver's counters, to the answer."""

import os
from types import SimpleNamespace

import pynvml
import pytest

from framepath.analysis.run.summary import describe_run
from framepath.gpu.state import nvml_shares
from framepath.machine.gpu_users import drm_times, shares_between, users_of, windows_times
from framepath.reports.subject import subject_of
from framepath.reports.terminal.screen import whole_page
from framepath.results.trace import GpuUser

from support.traces import traced_result

CARD = "0000:03:00.0"


def hold(proc, process, number, target, info):
    for name in "fd", "fdinfo":
        (proc / str(process) / name).mkdir(parents=True, exist_ok=True)
    if not (link := proc / f"{process}/fd/{number}").is_symlink():
        link.symlink_to(target)
    (proc / f"{process}/fdinfo/{number}").write_text(f"pos:\t0\nflags:\t0100002\n{info}")


@pytest.mark.linux
def test_drm_counts_each_client_once_on_our_card_alone(tmp_path):
    def read(now, cycles):
        for process, client, card in (1, 7, CARD), (20, 7, CARD), (30, 8, "0000:00:02.0"):
            info = f"drm-client-id:\t{client}\ndrm-pdev:\t{card}\ndrm-engine-capacity-rcs:\t{now}\n"
            info += f"drm-cycles-rcs:\t{cycles}\ndrm-total-cycles-rcs:\t{now}\n"
            for number in 3, 4:
                hold(tmp_path, process, number, "/dev/dri/renderD128", info)
        hold(tmp_path, 40, 3, "/dev/dri/card0", f"drm-client-id:\t9\ndrm-engine-gfx:\t{cycles * 999} ns\n")
        hold(tmp_path, 50, 3, "/dev/null", f"drm-client-id:\t10\ndrm-engine-gfx:\t{cycles} ns\n")
        return drm_times(CARD, tmp_path)

    before, after = read(1000, 100), read(2000, 130)
    elapsed_ns = after["9", "gfx"].now - before["9", "gfx"].now
    assert shares_between(before, after) == pytest.approx({20: 0.03, 40: 30 * 999 / elapsed_ns})


def test_windows_gives_each_process_its_busiest_engine_on_our_adapter():
    def read(now_s, instances):
        running = {
            f"pid_{process}_luid_0x00000001_0x{low:08X}_phys_0_eng_{engine}_engtype_3D": round(busy_s * 1e7)
            for (process, low, engine), busy_s in instances.items()
        }
        return windows_times(running, 2**32 + 0xD1E5, now_s * 10**9)

    before = read(10, {(4, 0xD1E5, 0): 5, (4, 0xD1E5, 1): 5, (8, 0xAAAA, 0): 0, (9, 0xD1E5, 0): 7})
    new = {(12, 0xD1E5, 0): 0.5}
    after = read(12, {(4, 0xD1E5, 0): 5.2, (4, 0xD1E5, 1): 5.1, (8, 0xAAAA, 0): 1, (9, 0xD1E5, 0): 7} | new)
    shares = shares_between(before, after)
    assert shares == pytest.approx({4: 0.1, 9: 0, 12: 0.25})
    assert [user.name for user in users_of((str(one), share) for one, share in shares.items())] == ["12", "4"]


def test_nvml_gives_an_unknown_share_to_whom_it_did_not_see_at_work(monkeypatch):
    def listing(*ids):
        return lambda _: [SimpleNamespace(pid=one) for one in ids]

    sample = SimpleNamespace(pid=-2, smUtil=2, encUtil=5, decUtil=0)
    monkeypatch.setattr(pynvml, "nvmlDeviceGetProcessUtilization", lambda *_: [sample])
    monkeypatch.setattr(pynvml, "nvmlDeviceGetComputeRunningProcesses", listing(-2, -3))
    monkeypatch.setattr(pynvml, "nvmlDeviceGetGraphicsRunningProcesses", listing(os.getpid()))
    assert nvml_shares(None, 0) == {os.getpid(): None, -2: 0.05, -3: None}
    monkeypatch.setattr(pynvml, "nvmlDeviceGetGraphicsRunningProcesses", listing(-4))
    assert nvml_shares(None, 0) is None


@pytest.mark.windows
def test_a_counters_instances_are_read_by_name():
    from framepath.machine.windows_power import read_instances

    assert read_instances(r"\No such object(*)\Nothing") == {}
    for name, value in read_instances(r"\Processor(*)\% Processor Time").items():
        assert (name.isdecimal() or name == "_Total") and value > 0


def with_users(users, stage):
    result = traced_result(stage=stage)
    for block in result.blocks:
        block.gpu_users = users
    return result


def page_of(result):
    return " ".join(whole_page(subject_of([result]).page).plain.split())


def test_time_on_the_gpu_names_its_other_users():
    page = page_of(
        with_users([GpuUser("dwm.exe", 0.03), GpuUser("recorder", 0.02), GpuUser("idler")], "gpu_execution")
    )
    assert "which dwm.exe and recorder also used, and idler had open." in page
    assert "Start with recorder." in page


@pytest.mark.parametrize("users", [None, [], [GpuUser("idler")]])
def test_nobody_is_cleared_while_the_time_went_to_the_gpu(users):
    page = page_of(with_users(users, "gpu_execution"))
    assert "lost time on the GPU" in page
    assert "is to blame" not in page


def test_a_freeze_on_the_cpu_does_not_push_them_out():
    def adjust(_mode, block, times_ms):
        times_ms["gpu_execution"][25::50] += 3
        times_ms["signal_to_consumer_wake"][100] += 150 * (block == 0)

    result = traced_result(adjust=adjust)
    result.blocks[0].gpu_users = [GpuUser("recorder", 0.02)]
    assert "backup struck once" in page_of(result)
    assert "Start with recorder." in page_of(result)


def test_its_users_are_not_named_for_time_on_the_cpu():
    result = with_users([GpuUser("recorder", 0.02)], "signal_to_consumer_wake")
    assert describe_run(result).causes.of_mode("baseline").gpu_users is None
    assert "recorder" not in page_of(result)
