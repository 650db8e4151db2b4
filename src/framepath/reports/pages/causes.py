"""The causes of spikes, in words."""

import math

from framepath.analysis.causes.blame import Culprit
from framepath.analysis.causes.summary import Causes, ModeCauses
from framepath.analysis.names import listed
from framepath.findings.culprits import GPU_USER, advice_on
from framepath.reports.pages.names import counted
from framepath.results.trace import (
    ASLEEP,
    DISK,
    DPC,
    GAME,
    GPU,
    IDLE_EXIT,
    INTERRUPT,
    LOST,
    OWN,
    PROCESS,
    SOFTIRQ,
    Suspect,
)

# A part of the excess below this share is not worth a sentence.
NOTABLE_SHARE = 0.1
SUSPECTS_NAMED = 3
KIND_NAMES = {
    PROCESS: "Program",
    INTERRUPT: "Interrupt",
    SOFTIRQ: "Soft interrupt",
    DPC: "Driver call (DPC)",
    IDLE_EXIT: "Waking from idle",
    GAME: "The game",
    DISK: "Disk",
    GPU: "GPU",
    OWN: "framepath",
    ASLEEP: "Waiting",
    LOST: "Gap in the trace",
}


def _time(length_ms: float) -> str:
    return f"{length_ms:.0f} ms" if length_ms >= 9.95 else f"{length_ms:.2g} ms"


def holder_name(kind: str, name: str, detail: str | None = None) -> str:
    """Such as `backup`, `kworker (flush_to_ldisc)` or `a driver call (DPC) of ndis.sys`."""
    phrases = {
        PROCESS: name,
        INTERRUPT: f"the interrupt {name}",
        SOFTIRQ: f"the soft interrupt {name}",
        DPC: f"a driver call (DPC) of {name}",
        IDLE_EXIT: "the CPU's wake from idle",
    }
    phrase = phrases.get(kind) or KIND_NAMES.get(kind, name)
    return f"{phrase} ({detail})" if detail else phrase


def culprit_sentence(culprit: Culprit, slow_frames: int, noun: str = "slowest frames") -> str:
    """`noun` is what the slow frames are called, in the plural."""
    who = holder_name(culprit.kind, culprit.name, culprit.detail)
    if culprit.kind != PROCESS:
        who = who[0].upper() + who[1:]
    by = f"by {_time(culprit.each_ms)}{' each' if culprit.frames > 1 else ''}"
    if culprit.recurs:
        frames = f"{culprit.frames} of the {slow_frames} {noun}" if slow_frames > 1 else f"the {noun[:-1]}"
        period = f", every {_time(culprit.period_ms)}" if culprit.period_ms else ""
        text = f"{who} delayed {frames}, {by}{period}."
        if culprit.freeze_ms:
            text = f"{text[:-1]}, but once by {_time(culprit.freeze_ms)}."
    else:
        text = f"{who} struck once, and delayed {counted(culprit.frames, 'frame')} {by}."
    if culprit.stands_for:
        text += f" {culprit.name} stands for {culprit.stands_for}."
    return text


def known_parts(causes: ModeCauses) -> list[tuple[float, str]]:
    """The slow frames' extra time that is nobody's fault, in ms, and how it ends "the time"."""
    parts = [
        (causes.gpu_ms, "was on the GPU"),
        (causes.backlog_ms, "was spent behind the previous frame"),
        (causes.present_ms, "was inside the Present call"),
        (causes.hypervisor_ms, "was taken by this virtual machine's host"),
        (causes.minor_ms, "went to many small delays"),
    ]
    return sorted(((ms, text) for ms, text in parts if ms), reverse=True)


def _remainder_sentence(causes: ModeCauses) -> str:
    """Where the rest of the slow frames' extra time went. It always says how much is unexplained."""
    if not causes.excess_ms or causes.excess_ms <= 0:
        return "The slowest frames took no longer than typical ones."
    unexplained_ms = max(causes.unexplained_ms or 0, 0)
    notable = [(ms, text) for ms, text in known_parts(causes) if ms >= NOTABLE_SHARE * causes.excess_ms]
    notable.append((unexplained_ms, "is unexplained"))
    shares = listed([f"{min(ms / causes.excess_ms, 1):.0%} {text}" for ms, text in notable])
    text = f"The slowest frames took {_time(causes.excess_ms)} longer than typical ones; of that, {shares}."
    if unexplained_ms < NOTABLE_SHARE * causes.excess_ms:
        return text
    hints = [
        (causes.own_ms, "In the unexplained time framepath had the CPU, and ran slowly."),
        (causes.timer_ms, "In the unexplained time the system's timer fired late."),
        (causes.lost_ms, "The trace has a gap there."),
    ]
    hint_ms, hint = max(hints, key=lambda found: found[0] or 0)
    if (hint_ms or 0) >= unexplained_ms / 2:
        text += f" {hint}"
    if (causes.steal_ms or 0) >= unexplained_ms * causes.slow_frames / 2:
        text += f" A hypervisor withheld {_time(causes.steal_ms or 0)} of CPU time, which may account for it."
    return text


def gpu_leads(causes: ModeCauses) -> bool:
    """The GPU took more than any culprit that recurs."""
    recurring_ms = [culprit.excess_ms for culprit in causes.culprits if culprit.recurs]
    return causes.on_gpu and (causes.gpu_ms or 0) >= max(recurring_ms, default=-math.inf)


def gpu_program(causes: ModeCauses) -> str | None:
    """The first of its users that can be closed. The desktop always uses it, to show our window."""
    names = (user.name for user in causes.gpu_users or ())
    return next((name for name in names if not advice_on(PROCESS, name).stands_for), None)


def _gpu_sentence(causes: ModeCauses, *, advice: bool) -> str:
    """Counters don't say when a program used the GPU, so none is called a culprit, and none is cleared."""
    opening = "The slowest frames lost time on the GPU"
    if causes.gpu_users is None:
        return f"{opening}. Another program may have been using it, but its users are not known."
    if not causes.gpu_users:
        return f"{opening}. No other user of it was seen, but its counters can miss one."
    seen, unseen = (
        [one.name for one in causes.gpu_users if bool(one.busy_share) == at_work] for at_work in (True, False)
    )
    uses = [f"{listed(names)} {verb}" for names, verb in ((seen, "also used"), (unseen, "had open")) if names]
    what_to_try = f" What to try: {GPU_USER}" if advice and gpu_program(causes) else ""
    return f"{opening}, which {', and '.join(uses)}.{what_to_try}"


def cause_sentences(causes: ModeCauses, *, advice: bool = False) -> list[str]:
    """What recurs, what struck once, and then the remainder. Empty where the mode has a `reason`."""
    if causes.reason:
        return []
    found = [
        culprit_sentence(each, causes.slow_frames) + (f" What to try: {each.what_to_try}" if advice else "")
        for each in causes.culprits
    ]
    if causes.on_gpu:
        found.insert(0 if gpu_leads(causes) else len(found), _gpu_sentence(causes, advice=advice))
    nobody = "No other program, driver or interrupt is to blame for the slowest frames."
    return [*(found or [nobody]), _remainder_sentence(causes)]


def trace_caveat(causes: Causes) -> str | None:
    """For a trace that worked only in part."""
    if causes.status != "ok":
        return None
    lost = f"The trace lost {causes.lost_events:,} events; frames in its gaps count as unexplained."
    failed = f"Some blocks have no trace. {causes.reason}"
    return (
        " ".join(text for text, due in ((lost, causes.lost_events), (failed, causes.reason)) if due) or None
    )


def suspects_sentence(suspects: list[Suspect]) -> str | None:
    """Never a program: a report names those only where they delayed a frame."""
    named = [
        f"{holder_name(one.kind, one.name)} "
        + (f"({one.per_second or 0:,.0f} a second)" if one.cores is None else f"({one.cores:.0%} of a core)")
        for one in [one for one in suspects if one.kind != PROCESS][:SUSPECTS_NAMED]
    ]
    return f"Suspects, which were busy but may have delayed nothing: {', '.join(named)}." if named else None
