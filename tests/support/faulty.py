"""framepath's command line, with a fault planted in its worker: faulty.py FAULT ARGUMENTS...

A driver's faults are planted by swapping a function pointer, so the real compiled loop meets them.
"""

import ctypes
import sys
import threading
import time

WORKER = "--worker"
SHORT_PATIENCE_S = 3
PRESENT_WAIT_S = 0.005
VK_ERROR_DEVICE_LOST = -4
VK_ERROR_OUT_OF_DATE_KHR = -1000001004
WAIT_FAILED = -1
callbacks = []


def callback(function, argument_count=0):
    callbacks.append(ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_int64] * argument_count)(function))
    return ctypes.cast(callbacks[-1], ctypes.c_void_p).value


def swap(backend, **functions):
    backend.commands = backend.commands._replace(api=backend.commands.api._replace(**functions))


def around_blocks(change):
    """`change(number, rig, measure)` takes the place of measuring a latency block."""
    from framepath.measure import benchmark

    original, numbers = benchmark.measure_latency, iter(range(1, 10**6))
    benchmark.measure_latency = lambda rig, *rest, **named: change(
        next(numbers), rig, lambda: original(rig, *rest, **named)
    )


def from_block(first, **functions):
    def change(number, rig, measure):
        if number == first:
            swap(rig.backend, **functions)
        return measure()

    around_blocks(change)


def none():
    """Only the shorter patience."""


def crash():
    from_block(2, vkQueueSubmit=8)


def crash_at_once():
    from_block(1, vkQueueSubmit=8)


def gpu_never_answers():
    from_block(2, vkWaitForFences=callback(lambda: time.sleep(10**6)))


def device_lost():
    from_block(2, vkQueueSubmit=callback(lambda: VK_ERROR_DEVICE_LOST))


def out_of_date():
    from_block(2, vkQueuePresentKHR=callback(lambda: VK_ERROR_OUT_OF_DATE_KHR))


def out_of_date_twice():
    """In the second block: first a Present says so, and later an acquisition."""
    from framepath.native import call

    def fail_once(backend, name, argument_count, at):
        function, calls = getattr(backend.commands.api, name), iter(range(10**6))

        def failing(*words):
            if next(calls) != at:
                return call(function, *words)
            print(f"{name} was out of date", file=sys.stderr)
            return VK_ERROR_OUT_OF_DATE_KHR

        swap(backend, **{name: callback(failing, argument_count)})

    def change(number, rig, measure):
        if number == 2:
            fail_once(rig.backend, "vkQueuePresentKHR", 2, at=2)
            fail_once(rig.backend, "vkAcquireNextImageKHR", 6, at=6)
        return measure()

    around_blocks(change)


def game_out_of_date():
    """One Present fails while two earlier frames are in flight."""

    def add(backend):
        from framepath.native import call

        real, calls = backend.commands.api.vkQueuePresentKHR, iter(range(10**6))

        def present(*words):
            status = call(real, *words)
            return VK_ERROR_OUT_OF_DATE_KHR if next(calls) == 35 else status

        swap(backend, vkQueuePresentKHR=callback(present, 2))

    _on_opening(add)


def sized_late():
    """The window gets its size only as the first block begins."""

    def change(number, rig, measure):
        import glfw

        if number == 1:
            glfw.set_window_size(rig.display.window.handle, 300, 200)
        return measure()

    around_blocks(change)


def enlarged_picture():
    """A copy that fills the window."""
    from framepath.gpu.scene import Area
    from framepath.gpu.vulkan import swapchain

    swapchain.picture_area = lambda _profile, width, height: Area(0, 0, width, height)


def deferred_screen():
    """Each block is measured as an experiment's slice is, and completed only after another."""
    from framepath.measure import benchmark, latency

    def measure(rig, planned, complexity, **_):
        block = latency.measure_latency(rig, planned, complexity, defer_screen=True)
        assert (block.tables["frames"]["screen_state"] == latency.MISSING).all()
        latency.measure_latency(rig, planned._replace(settle_s=0), complexity, defer_screen=True)
        latency.complete_screen(rig)
        return block

    benchmark.measure_latency = measure


def weak_gpu():
    """Each frame takes 50 ms, and the run may spend a tenth of a second on its combined ones."""
    from framepath.measure import performance
    from framepath.native import call

    def slow(backend):
        wait = backend.commands.api.vkWaitForFences
        swap(backend, vkWaitForFences=callback(lambda *words: time.sleep(0.05) or call(wait, *words), 5))

    performance.COMBINED_BUDGET_S, performance.MIN_UNITS = 0.1, 2
    _on_opening(slow)


def under_systemd():
    from framepath.screen import awake

    awake.SYSTEMD = awake.Path(__file__)


def no_calibration():
    from_block(1, vkGetCalibratedTimestampsKHR=0)


def _d3d12_fence_wait(address):
    def change(number, rig, measure):
        if number == 2:
            rig.backend.commands = rig.backend.commands._replace(WaitForSingleObject=address)
        return measure()

    around_blocks(change)


def d3d12_crash():
    _d3d12_fence_wait(8)


def d3d12_never_answers():
    _d3d12_fence_wait(callback(lambda: time.sleep(10**6)))


def d3d12_wait_fails():
    _d3d12_fence_wait(callback(lambda: WAIT_FAILED))


def main_thread_hangs():
    around_blocks(lambda number, _rig, measure: measure() if number == 1 else time.sleep(10**6))


def suspend():
    """A test can't suspend its machine, so the clock that counts suspends jumps instead."""
    from framepath.host.current import system

    jumps = iter(range(10**6))
    system.suspended_ns = lambda: next(jumps) * 60 * 10**9


def swapped_marks():
    def change(_number, _rig, measure):
        block = measure()
        frames = block.tables["frames"]
        frames["cpu_end"], frames["submit_start"] = frames["submit_start"], frames["cpu_end"]
        return block

    around_blocks(change)


def _watch_presents(backend):
    """Gives a list of the thread of each present."""
    from framepath.native import call

    present, threads = backend.commands.api.vkQueuePresentKHR, []

    def watched(queue, info):
        threads.append(threading.get_ident())
        return call(present, queue, info)

    swap(backend, vkQueuePresentKHR=callback(watched, 2))
    return threads


def _on_opening(change):
    from framepath.measure import benchmark

    original = benchmark.open_backend

    def opened(settings):
        change(backend := original(settings))
        return backend

    benchmark.open_backend = opened


def present_wait():
    """A driver with VK_KHR_present_wait, which fails a wait for the wrong present or from another thread."""

    def add(backend):
        threads = _watch_presents(backend)

        def wait(_device, _swapchain, present_id, _timeout_ns):
            time.sleep(PRESENT_WAIT_S)
            sound = present_id == len(threads) and threads[-1] == threading.get_ident()
            return 0 if sound else VK_ERROR_DEVICE_LOST

        swap(backend, vkWaitForPresentKHR=callback(wait, 4))

    _on_opening(add)


def count_presents():
    from framepath.measure.performance import PerformanceTests

    original, watched = PerformanceTests.measure, []

    def measure(*arguments):
        before = len(watched[0])
        block = original(*arguments)
        print(f"presents: {before} before Performance, {len(watched[0]) - before} in it", file=sys.stderr)
        return block

    _on_opening(lambda backend: watched.append(_watch_presents(backend)))
    PerformanceTests.measure = measure


def skipped_work():
    """A driver that drops the post passes, and so is very fast."""
    _on_opening(lambda backend: swap(backend, vkCmdDispatch=callback(lambda: 0)))


def no_barriers():
    _on_opening(lambda backend: swap(backend, vkCmdPipelineBarrier=callback(lambda: 0)))


if __name__ == "__main__":
    fault = sys.argv.pop(1)
    if sys.argv[1:] == [WORKER]:
        from framepath.measure import rig, worker

        rig.STALL_S = SHORT_PATIENCE_S
        globals()[fault]()
        worker.Worker().run()
    else:
        from framepath import cli
        from framepath.session import supervisor

        supervisor.WORKER_COMMAND = [sys.executable, "-P", __file__, fault, WORKER]
        if fault == main_thread_hangs.__name__:
            supervisor.SILENCE_S = 3 * SHORT_PATIENCE_S
        cli.main()
