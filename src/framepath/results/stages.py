"""Every stage, declared once. Analysis, the reports and the check of the docs all read this table."""

from typing import NamedTuple


class Stage(NamedTuple):
    name: str
    start: str | None
    """A mark; None where `end` is a column that already holds a duration."""
    end: str
    meaning: str
    only: str | None = None
    """A timeline column that is 1 in the rows that the stage covers; None for all rows."""


PATH_STAGES = (
    Stage("core_latency", "signal", "gpu_end", "From the signal to the finished frame on the GPU."),
    Stage(
        "signal_to_consumer_wake",
        "signal",
        "consumer_wake",
        "The scheduler waking the frame's thread, and any wait for the previous frame.",
    ),
    Stage("cpu_processing", "consumer_wake", "cpu_end", "The simulation and the frame's data."),
    Stage(
        "cpu_end_to_submit_start", "cpu_end", "submit_start", "The pause between simulating and recording."
    ),
    Stage(
        "workload_submit_cpu_span",
        "submit_start",
        "submit_end",
        "Recording and submitting GPU commands. It overlaps submit_start_to_gpu_begin.",
    ),
    Stage(
        "submit_start_to_gpu_begin",
        "submit_start",
        "gpu_begin",
        "Recording, the driver and the GPU's queue, until the GPU starts. Not pure queue latency.",
    ),
    Stage("gpu_execution", None, "gpu_execution_ns", "The GPU's work, between its own two timestamps."),
    Stage("present_call", "present_start", "present_end", "Time inside the Present call."),
    Stage("signal_to_present", "signal", "present_start", "From the signal to the Present call."),
    Stage("present_to_screen_time", "present_start", "screen_time", "From the Present call to the display."),
    Stage(
        "signal_to_screen_time",
        "signal",
        "screen_time",
        "From the signal to the display, for displayed frames alone. It flatters a mailbox swap chain.",
    ),
    Stage("gpu_end_to_screen_time", "gpu_end", "screen_time", "The finished frame's wait for the display."),
    Stage(
        "signal_to_first_display",
        "signal",
        "first_display",
        "From the signal to the first displayed frame that holds it, discarded frames included.",
    ),
)

DIAGNOSTICS = (
    Stage("timer_lateness", "deadline", "signal", "How long after its deadline the signal was sent."),
    Stage(
        "deadline_to_gpu_end",
        "deadline",
        "gpu_end",
        "Core Latency and the signal's lateness: it shows a stall that held up the signal too.",
    ),
    Stage(
        "generator_wake_lateness",
        "deadline",
        "generator_wake",
        "How long after its deadline the timer woke the generator.",
    ),
    Stage(
        "wake_without_backlog",
        "signal",
        "consumer_wake",
        "The scheduler alone: the wake, for signals that found the pipeline free.",
        only="no_backlog",
    ),
    Stage(
        "gpu_end_to_fence_seen",
        "gpu_end",
        "fence_seen",
        "The completion interrupt's way back, for frames whose consumer was already waiting.",
        only="awaited_fence",
    ),
    Stage(
        "run_queue_wait", None, "run_queue_ns", "Time that the consumer was runnable but had no CPU (Linux)."
    ),
    Stage(
        "presentmon_gpu_busy", None, "presentmon_gpu_busy_ns", "PresentMon's own figure for GPU busy time."
    ),
    Stage(
        "presentmon_gpu_time",
        None,
        "presentmon_gpu_time_ns",
        "PresentMon's own figure for first GPU work to completion, idle gaps included.",
    ),
    Stage(
        "window_copy",
        None,
        "window_copy_ns",
        "The GPU's time on copying the previous frame to the window.",
        only="first_of_frame",
    ),
    Stage(
        "window_copy_wait",
        None,
        "window_copy_wait_ns",
        "How long that copy held up this frame: the part of it that is in Core Latency.",
    ),
)

STAGES = {stage.name: stage for stage in PATH_STAGES + DIAGNOSTICS}

# They follow one another without gap or overlap, so their means add up to Core Latency's.
CONSECUTIVE = (
    "signal_to_consumer_wake",
    "cpu_processing",
    "cpu_end_to_submit_start",
    "submit_start_to_gpu_begin",
    "gpu_execution",
)
# Where frames queue, this one holds their wait.
QUEUE_STAGE = "submit_start_to_gpu_begin"
SCREEN_STAGES = tuple(stage.name for stage in PATH_STAGES if stage.end in ("screen_time", "first_display"))
PRESENTATION_STAGES = ("present_call", "signal_to_present", *SCREEN_STAGES)
INJECTABLE = (
    "timer_lateness",
    "signal_to_consumer_wake",
    "cpu_processing",
    "cpu_end_to_submit_start",
    "workload_submit_cpu_span",
)
