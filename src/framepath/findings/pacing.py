"""A model of a recorded game."""

from framepath.findings.finding import Severity, Wording, warning


@warning(Severity.CARE, rank=2)
def game_not_gpu_bound(busy_share: float, fps: float) -> Wording:
    """The recorded game kept its GPU busy under 85% of the time, so its model runs faster than it did."""
    return Wording(
        f"The recorded game ran at {fps:.0f} FPS, with its GPU busy only {busy_share:.0%} of the time.",
        "Its CPU, a cap or V-Sync held it back, and the model has none of those.",
        "Record it with no cap and V-Sync off. If its rate stays, its CPU is the limit, and it needs no cap.",
        value=busy_share,
    )
