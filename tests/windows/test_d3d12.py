"""The D3D12 back end on a real device. Fake function tables give the answers that Wine never does."""

import ctypes
import re
from contextlib import closing

import glfw
import numpy as np
import pytest
from win32more.Windows.Win32.Graphics import Direct3D12 as d3d12
from win32more.Windows.Win32.Graphics import Dxgi as dxgi
from win32more.Windows.Win32.Graphics import Gdi
from win32more.Windows.Win32.System import Power

from framepath.errors import FramepathError
from framepath.gpu import choice
from framepath.gpu.adapter import NoGpuError
from framepath.gpu.d3d12 import adapters, backend, commands, swapchain
from framepath.gpu.d3d12.com import ComError, create, slot
from framepath.gpu.protocol import OK, NoWindowError
from framepath.gpu.scene import SHADERS, expected_picture, pass_constants, same_picture
from framepath.host import windows
from framepath.measure.loop import new_rows, take_clock_pair
from framepath.measure.simulation import make_particles, simulate
from framepath.native import store_release
from framepath.results.marks import FRAME_COLUMNS, MISSING, NS_PER_MS, PAIR_COLUMNS
from framepath.results.records import Settings
from framepath.screen import win32
from framepath.screen.display import open_display
from framepath.screen.window import Window

from support.function_table import address, com_object
from support.presentmon import eventually

pytestmark = pytest.mark.windows

DXGI_STATUS_OCCLUDED = 0x087A0001


def opened(api, kind="software"):
    adapter = choice.list_adapters(api)[0]._replace(kind=kind)
    return closing(choice._api(api).open_backend(adapter))


@pytest.fixture
def gpu():
    with opened("d3d12") as gpu:
        yield gpu


@pytest.fixture
def host():
    with windows.this_thread(windows.Event()) as host:
        yield host


@pytest.fixture
def window():
    with closing(Window(windowed=True)) as window:
        yield window


def draw(gpu, complexity, seed=7):
    simulate(make_particles(seed), gpu.instances, 3)
    frame, calls = new_rows(FRAME_COLUMNS, 1)[0], gpu.commands
    statuses = calls.record(pass_constants(gpu.profile, complexity)), calls.submit(), calls.wait_for_fence()
    assert (*statuses, calls.read_timestamps(frame)) == (OK,) * 4
    return frame


def with_objects(gpu, **objects):
    return gpu.commands._replace(objects=gpu.commands.objects._replace(**objects))


@pytest.mark.vulkan
@pytest.mark.parametrize(("kind", "complexity"), [("software", 1), ("software", 37.75), ("discrete", 2.5)])
def test_d3d12_and_vulkan_draw_the_same_picture(kind, complexity):
    with opened("d3d12", kind) as ours, opened("vulkan", kind) as theirs:
        draw(ours, complexity)
        draw(theirs, complexity)
        picture = ours.read_picture()
        assert same_picture(picture, theirs.read_picture())
        assert same_picture(picture, expected_picture(ours.profile, ours.instances, complexity))
        for other in (complexity + 1, 7), (complexity, 8):
            draw(ours, *other)
            assert not same_picture(picture, ours.read_picture())


def test_the_timestamps_surround_the_work(gpu):
    light, heavy = ([draw(gpu, complexity) for _ in range(5)] for complexity in (1, 2000))
    ticks = np.array([[frame["gpu_begin_ticks"], frame["gpu_end_ticks"]] for frame in light + heavy])
    assert (np.diff(ticks.ravel()) > 0).all()
    assert np.median(np.diff(ticks[5:])) > 3 * np.median(np.diff(ticks[:5]))


def test_the_hlsl_has_no_name_that_microsofts_compiler_reserves_in_any_case():
    for_d3d12 = re.sub(r"//.*|#ifdef SPIRV[^#]*", "", (SHADERS / "workload.hlsl").read_text())
    assert not re.findall(r"\b(?:asm|decl|pass|technique)\b", for_d3d12, re.IGNORECASE)


def test_the_basic_render_driver_is_software_even_without_its_flag(monkeypatch):
    monkeypatch.setattr(adapters, "wine_version", lambda: None)
    first = adapters.list_adapters()[0]
    assert re.fullmatch(r"\d+(\.\d+){3}", first.driver) and first.luid
    monkeypatch.setattr(adapters, "BASIC_RENDER_DRIVER", (first.vendor_id, first.device_id))
    with closing(choice.open_backend(Settings(backend="d3d12", adapter="0"))) as gpu:
        assert (gpu.adapter.kind, gpu.profile.name) == ("software", "software")


def test_an_adapter_that_is_gone_is_not_replaced_by_the_default():
    with pytest.raises(NoGpuError, match=r"could not start.*0x887A0002"):
        backend.open_backend(adapters.list_adapters()[0]._replace(number=99))


def calibrated_pair(gpu, host, calibrate):
    def method(_queue, gpu_ticks, cpu_ticks):
        hresult, *readings = calibrate()
        for pointer, reading in zip((gpu_ticks, cpu_ticks), readings, strict=True):
            store_release(pointer, reading)
        return hresult

    fake = with_objects(gpu, queue=com_object({commands.GET_CLOCK_CALIBRATION: address(method, 3)}))
    pairs = new_rows(PAIR_COLUMNS, 2)
    return pairs[0] if take_clock_pair(host, fake, pairs, 0, 2**62) else None


def qpc():
    ticks = ctypes.c_int64()
    ctypes.windll.kernel32.QueryPerformanceCounter(ctypes.byref(ticks))
    return ticks.value


def test_the_tightest_calibration_is_kept_with_its_bracket_as_deviation(gpu, host):
    readings = []

    def slow_but_for_the_fifth():
        readings.append(qpc())
        host.sleep_until(host.now_ns() + (5 if len(readings) == 5 else 100) * NS_PER_MS)
        return OK, 1000 + len(readings), readings[-1]

    pair = calibrated_pair(gpu, host, slow_but_for_the_fifth)
    assert (pair["gpu_ticks"], pair["cpu_ns"]) == (1005, host.ticks_to_ns(readings[4]))
    assert 5 * NS_PER_MS <= pair["deviation_ns"] < 100 * NS_PER_MS


@pytest.mark.parametrize(
    "calibrate",
    [
        lambda: (OK, 0, 0),
        lambda: (OK, 0, qpc()),
        lambda: (OK, 1000, qpc() - 60 * windows.FREQUENCY_HZ),
        lambda: (OK, 1000, qpc() + 60 * windows.FREQUENCY_HZ),
        lambda: (dxgi.DXGI_ERROR_DEVICE_REMOVED, 1000, qpc()),
    ],
    ids=["zeros", "no GPU ticks", "stale", "from the future", "failed"],
)
def test_a_calibration_that_cannot_be_true_is_refused(gpu, host, calibrate):
    assert calibrated_pair(gpu, host, calibrate) is None


def test_a_removed_device_gives_no_ticks_and_its_reason(gpu, monkeypatch):
    draw(gpu, 1)
    fence = com_object({commands.GET_COMPLETED_VALUE: address(lambda _: -1, 1)})
    frame = new_rows(FRAME_COLUMNS, 1)[0]
    status = with_objects(gpu, fence=fence).read_timestamps(frame)
    assert status == dxgi.DXGI_ERROR_DEVICE_REMOVED and frame["gpu_end_ticks"] == MISSING
    assert "0x887A0005" in gpu.explain(status)
    reason = address(lambda _: dxgi.DXGI_ERROR_DEVICE_HUNG, 1)
    hung = d3d12.ID3D12Device(com_object({slot(d3d12.ID3D12Device.GetDeviceRemovedReason): reason}))
    with monkeypatch.context() as patch:
        patch.setattr(gpu.device, "handle", hung)
        assert re.search("hung.*overclock.*DXGI_ERROR_DEVICE_HUNG", gpu.explain(status))


def test_only_a_negative_hresult_fails(gpu):
    for hresult, status in (DXGI_STATUS_OCCLUDED, OK), (dxgi.DXGI_ERROR_DEVICE_RESET,) * 2:
        chain = com_object({commands.PRESENT: address(lambda *_, hresult=hresult: hresult, 3)})
        assert gpu.commands._replace(chain=gpu.commands.chain._replace(handle=chain)).present(0) == status
    with pytest.raises(ComError, match="0x887A0007"):
        create(d3d12.ID3D12Fence, lambda *_: dxgi.DXGI_ERROR_DEVICE_RESET)


@pytest.mark.parametrize("frames_in_flight", [2, 3])
def test_the_swap_chain_follows_the_frames_in_flight(window, gpu, frames_in_flight):
    gpu.frames_in_flight = frames_in_flight
    gpu.attach(window, "fifo")
    shape, latency = dxgi.DXGI_SWAP_CHAIN_DESC1(), ctypes.c_uint32()
    interface = dxgi.IDXGISwapChain3(gpu.commands.chain.handle)
    assert interface.GetDesc1(shape) == interface.GetMaximumFrameLatency(latency) == OK
    assert (shape.BufferCount, latency.value) == (frames_in_flight + 1, frames_in_flight)


@pytest.mark.parametrize(
    ("choice", "interval", "tearing", "queued"),
    [("auto", 0, True, 1), ("mailbox", 0, False, 4), ("fifo", 1, False, 1)],
)
def test_the_swap_chain_is_the_low_latency_kind(window, gpu, choice, interval, tearing, queued):
    assert gpu.attach(window, choice) == choice.replace("auto", "immediate")
    calls, chain = gpu.commands, gpu.commands.chain
    shape, latency, interface = (
        dxgi.DXGI_SWAP_CHAIN_DESC1(),
        ctypes.c_uint32(),
        dxgi.IDXGISwapChain3(chain.handle),
    )
    assert interface.GetDesc1(shape) == interface.GetMaximumFrameLatency(latency) == OK
    assert (shape.SwapEffect, latency.value) == (dxgi.DXGI_SWAP_EFFECT_FLIP_DISCARD, queued)
    assert shape.BufferCount > queued
    assert shape.Flags & dxgi.DXGI_SWAP_CHAIN_FLAG_FRAME_LATENCY_WAITABLE_OBJECT
    assert bool(shape.Flags & dxgi.DXGI_SWAP_CHAIN_FLAG_ALLOW_TEARING) == bool(chain.present_flags) == tearing
    assert chain.sync_interval == interval
    buffers = []
    for _ in range(2 * shape.BufferCount):
        assert calls.wait_for_slot() == OK
        buffers.append(chain.back_buffer.load())
        draw(gpu, 1)
        assert (calls.copy_to_window(), calls.present(0)) == (OK, OK)
    assert buffers == [*range(shape.BufferCount)] * 2


def test_no_copy_is_submitted_twice_running_even_to_one_back_buffer(window, gpu):
    gpu.attach(window, "auto")
    submitted = []

    def execute(_queue, _count, lists):
        submitted.append(ctypes.c_int64.from_address(lists).value)
        return OK

    spy = with_objects(gpu, queue=com_object({commands.EXECUTE_COMMAND_LISTS: address(execute, 3)}))
    for _ in range(4):
        draw(gpu, 1)
        spy.copy_to_window()
    assert np.diff(submitted).all() and set(submitted) == set(gpu.commands.chain.copy_lists[0])


def test_a_rebuilt_swap_chain_takes_another_of_the_modes_on_offer(window, gpu):
    assert gpu.attach(window, "auto") == gpu.offered_modes[0]
    assert gpu.commands.chain.sync_interval == 0
    gpu.present_mode = "fifo"
    gpu.rebuild_chain()
    assert gpu.commands.chain.sync_interval == 1


def test_without_tearing_auto_is_mailbox_and_immediate_is_refused(monkeypatch):
    monkeypatch.setattr(swapchain, "allows_tearing", lambda: False)
    assert swapchain.choose_present_mode("auto") == "mailbox"
    with pytest.raises(FramepathError, match="Use --present-mode mailbox"):
        swapchain.choose_present_mode("immediate")


def test_the_window_shows_the_picture_in_its_middle_even_from_a_rebuilt_swap_chain(window, gpu):
    gpu.attach(window, "auto")
    gpu.rebuild_chain()
    for _ in range(6):
        gpu.commands.wait_for_slot()
        draw(gpu, 1)
        gpu.commands.copy_to_window()
        gpu.commands.present(0)
        window.attend()
    picture = gpu.read_picture()
    rows, columns = np.nonzero(picture[..., 0] > 128)
    places = [*zip(rows[::20].tolist(), columns[::20].tolist(), strict=True), (0, 0), (70, 3), (5, 120)]
    expected = [int.from_bytes(picture[place][:3].tobytes(), "little") for place in places]
    left, top = glfw.get_window_pos(window.handle)
    left, top = left + (window.width - picture.shape[1]) // 2, top + (window.height - picture.shape[0]) // 2
    screen = Gdi.GetDC(None)
    eventually(lambda: [Gdi.GetPixel(screen, left + x, top + y) for y, x in places] == expected, 10)
    Gdi.ReleaseDC(None, screen)
    assert len(set(expected)) > 5


def test_a_full_screen_window_leaves_the_machine_held_awake(gpu, tmp_path):
    with closing(open_display(gpu, Settings(), tmp_path / "absent.exe", lambda *_: None)):
        held = Power.SetThreadExecutionState(Power.ES_CONTINUOUS)
    assert held & Power.ES_SYSTEM_REQUIRED and held & Power.ES_DISPLAY_REQUIRED


def test_presentmon_has_its_session_before_the_swap_chain_is_made(gpu, stand_in, monkeypatch):
    fake, attach, had_session = stand_in("success", b""), gpu.attach, []

    def noting(*arguments):
        had_session.append(fake.session.exists())
        return attach(*arguments)

    monkeypatch.setattr(gpu, "attach", noting)
    with closing(open_display(gpu, Settings(windowed=True), fake.program, lambda *_: None)) as display:
        display.finish()
    assert had_session == [True] and display.source.sees_swap_chain


def test_presentmon_is_ended_where_there_can_be_no_window(gpu, stand_in, monkeypatch):
    def refuse(*_):
        raise NoWindowError("There is no desktop.")

    fake = stand_in("success", b"")
    monkeypatch.setattr(gpu, "attach", refuse)
    assert open_display(gpu, Settings(), fake.program, lambda *_: None).source.failure
    assert fake.calls() and not fake.session.exists()


def test_the_foreground_is_taken_while_sharing_the_input_of_the_window_that_has_it(window, monkeypatch):
    """Wine refuses nobody the foreground, so Windows's rule is put in front of it."""
    other = glfw.create_window(100, 100, "other", None, None)
    assert win32.user32.GetForegroundWindow() == glfw.get_win32_window(other)
    sharing, set_foreground = [False], win32.user32.SetForegroundWindow
    monkeypatch.setattr(win32.Threading, "AttachThreadInput", lambda *given: not sharing.append(given[2]))
    monkeypatch.setattr(win32.user32, "BringWindowToTop", lambda _: None)
    monkeypatch.setattr(
        win32.user32, "SetForegroundWindow", lambda hwnd: sharing[-1] and set_foreground(hwnd)
    )
    win32.take_foreground(window.hwnd())
    assert win32.user32.GetForegroundWindow() == window.hwnd() and sharing == [False, True, False]


def test_a_window_over_ours_is_noticed(window):
    window.attend()
    assert window.take_occluded() is False
    glfw.window_hint(glfw.FLOATING, True)
    cover = glfw.create_window(window.width, window.height, "cover", None, None)
    glfw.set_window_pos(cover, *glfw.get_window_pos(window.handle))
    window.attend()
    assert window.take_occluded() and window.take_lost_focus()
