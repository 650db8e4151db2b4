"""A folder of repeats."""

from typing import TYPE_CHECKING, NamedTuple

from framepath.actions import Action, AddRuns, Measure
from framepath.findings import Reason, Severity, Wording, action_of, warning
from framepath.findings.run import COOLING, SERIOUS_DRIFT

if TYPE_CHECKING:
    from framepath.analysis.figures import Figure


class Explanation(NamedTuple):
    """Why runs disagree."""

    cause: str
    next_step: str
    action: Action | None = None


@warning(Severity.CARE)
def incomplete_left_out(count: int) -> Wording:
    """A folder's incomplete runs are left out, since it has complete ones."""
    cause = "They stopped early, and each one's own report says why."
    return Wording(f"Incomplete runs are left out: {count}.", cause, "Add runs.", AddRuns(), count)


@warning(Severity.NOTE, rank=6)
def copies_left_out(count: int) -> Wording:
    """Copies of a run are left out."""
    finding = f"Copies of another run are left out: {count}."
    return Wording(finding, "A copy is no new evidence.", "Add runs.", AddRuns(), count)


@warning(Severity.CARE)
def unsteady_setting(values: dict[str, list[str]]) -> Wording:
    """A fact that the system sets changed between a side's runs."""
    changed = " and the ".join(f"{name} ({' / '.join(texts)})" for name, texts in values.items())
    return Wording(
        f"The {changed} changed between the runs.",
        "The system or another program sets it.",
        "Hold it fixed, above all if it is what you are measuring.",
        value=max(map(len, values.values())),
    )


@warning(Severity.NOTE, rank=1)
def runs_disagree(figure: "Figure", variation: float, places: list[str], why: Explanation) -> Wording:
    """From `show` on a folder: a `figure` varies by over 1% between the runs. From 5% it calls for care."""
    where = f", most of all in {' and there in '.join(places)}" if places else ""
    return Wording(
        f"{figure.phrase[:1].upper()}{figure.phrase[1:]} varies by {variation:.1%} between runs{where}.",
        *why,
        variation,
        figure.key,
        Severity.CARE if variation >= SERIOUS_DRIFT else None,
    )


def too_few_samples(figure: str, needed: int) -> str:
    return f"It takes {needed} samples in a run to judge {figure}."


def side_has_no_score(side: str, why: str | None) -> Reason:
    return Reason(f"{side} has no score. {why}", action_of(why))


def side_lacks(side: str, why: str) -> str:
    return f"{side} lacks it. {why}"


def calibrated_apart(complexities: list[float]) -> Explanation:
    loads = " / ".join(f"{each:g}" for each in complexities)
    cause = f"The runs were calibrated apart, to complexity {loads}."
    return Explanation(cause, "Give them one load.", Measure({"load_from": "RESULT"}))


def cores_taken(least: float, most: float, *, by_host: bool) -> Explanation:
    who = "The hypervisor withheld" if by_host else "Other processes used"
    cause = f"{who} {least:.2f} to {most:.2f} cores, more in the slower runs."
    return Explanation(cause, "Measure on bare metal." if by_host else "Close them and run again.")


def throttled(count: int, runs: int) -> Explanation:
    return Explanation(f"The GPU was throttled in {count} of {runs} runs.", COOLING)


def clock_varied(least_mhz: float, most_mhz: float, *, gpu: bool) -> Explanation:
    chip = "GPU" if gpu else "CPU"
    return Explanation(
        f"The {chip} ran at {least_mhz:.0f} to {most_mhz:.0f} MHz, lower in the slower runs.",
        "Let it warm up, or lock its clock." if gpu else "Check its cooling, and the governor or power plan.",
    )


def few_slow_samples() -> Explanation:
    return Explanation(
        "It rests on a run's few slowest frames.", "Run for longer.", Measure({"preset": "long"})
    )


def state_not_logged() -> Explanation:
    cause = "A capture records nothing about the machine's state."
    return Explanation(cause, "Capture the same scene for longer.")


def unexplained(stage: str | None, boots: int, *, virtual_cpu: bool) -> Explanation:
    cause = f"No recorded clock or load moves with it{f'; the runs span {boots} boots' if boots > 1 else ''}."
    if virtual_cpu:
        return Explanation(
            f"{cause} A virtual machine's host can slow its CPUs unseen.", "Measure on bare metal."
        )
    if stage == "gpu_execution":
        return Explanation(cause, "Check the GPU's cooling and power limit, and close other GPU programs.")
    if first := {
        "signal_to_consumer_wake": "Look at the CPU's idle states",
        "cpu_processing": "Hold the CPU's clock steady",
        "submit_start_to_gpu_begin": "Look at the power saving of the GPU and its bus",
    }.get(stage or ""):
        return Explanation(cause, f"{first}, and try keeping to one core.", Measure({"pin_consumer": "CPU"}))
    return Explanation(cause, "Let the machine settle, or run for longer.", Measure({"preset": "long"}))


@warning(Severity.CARE)
def doubtful_runs(doubted: int, runs: int) -> Wording:
    """Some runs in a history have warnings of their own."""
    return Wording(
        f"A warning casts doubt on {doubted} of the {runs} runs.",
        "A rise or a fall there may not be the PC's own.",
        "Open each run's report to read it.",
        value=doubted,
    )
