"""What stages and series are called for someone who has only played games. Keys stay in the JSON."""

from collections.abc import Sequence

from framepath.results.modes import MODES
from framepath.results.stages import QUEUE_STAGE

SERIES_NAMES = {
    "core_latency": "latency",
    "signal_to_consumer_wake": "wake-up",
    "cpu_processing": "CPU work",
    "cpu_end_to_submit_start": "hand-over",
    "submit_start_to_gpu_begin": "driver time",
    "gpu_execution": "GPU work",
    "workload_submit_cpu_span": "sending commands",
    "present_call": "Present call",
    "signal_to_present": "time to the Present call",
    "present_to_screen_time": "display latency",
    "signal_to_screen_time": "displayed frames' time to the screen",
    "gpu_end_to_screen_time": "wait for the screen",
    "signal_to_first_display": "time to the screen",
    "timer_lateness": "timer delay",
    "deadline_to_gpu_end": "latency with timer delay",
    "generator_wake_lateness": "timer wake-up",
    "wake_without_backlog": "wake-up with no frame ahead",
    "gpu_end_to_fence_seen": "GPU's reply",
    "run_queue_wait": "wait for a CPU",
    "presentmon_gpu_busy": "PresentMon's GPU busy time",
    "presentmon_gpu_time": "PresentMon's GPU time",
    "window_copy": "copy to the window",
    "window_copy_wait": "wait for the copy to the window",
    "signal_to_submit_start": "CPU latency",
    "frame_interval": "time between frames",
    "cpu_single": "one-core CPU test",
    "cpu_multi": "all-core CPU test",
    "gpu": "GPU test",
    "combined": "CPU and GPU test",
    "frame_time": "frame time",
    "display_interval": "time between displayed frames",
    "cpu_busy": "CPU busy time",
    "gpu_busy": "GPU busy time",
    "input_to_present": "input-to-Present time",
    "input_to_screen_time": "input latency",
    "click_to_screen_time": "click latency",
    "pc_latency": "PC latency",
    "animation_error": "animation error",
    "gpu_power_w": "GPU power",
    "gpu_clock_mhz": "GPU clock",
    "gpu_memory_clock_mhz": "GPU memory clock",
    "gpu_temperature_c": "GPU temperature",
    "gpu_load_percent": "GPU load",
    "cpu_power_w": "CPU power",
    "cpu_clock_mhz": "CPU clock",
    "cpu_temperature_c": "CPU temperature",
}
STATISTIC_NAMES = {
    "p50": "typical",
    "mean": "average",
    "p90": "slowest-10%",
    "p95": "slowest-5%",
    "p99": "slowest-1%",
    "p99_9": "slowest-0.1%",
    "max": "worst",
}


def capitalized(text: str) -> str:
    """Unlike str.capitalize, it leaves CPU as it is."""
    return text[:1].upper() + text[1:]


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def series_name(series: str, mode: str = "") -> str:
    """For a stage, a Performance test or a capture's series, as it reads inside a sentence."""
    if series == QUEUE_STAGE and mode in MODES and MODES[mode].queues:
        return "queue and driver time"
    return SERIES_NAMES.get(series, series.replace("_", " "))


def time_phrase(mode: str, series: str, statistic: str = "p50") -> str:
    """Such as "idle latency", "slowest-1% GPU work under load" or "average frame time"."""
    phrase = (
        MODES[mode].time_phrase.format(series_name(series, mode)) if mode in MODES else series_name(series)
    )
    usual = statistic == "p50" and mode in MODES
    return phrase if usual else f"{STATISTIC_NAMES.get(statistic, statistic)} {phrase}"
