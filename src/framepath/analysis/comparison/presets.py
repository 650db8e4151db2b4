"""Whether two captures differ in picture quality. Then the faster one is not the better one."""

import re

from framepath.analysis.repeats.sides import Side

LEVELS = re.compile(
    r"very|lowest|low|medium|med|mid|high|highest|ultra|epic|extreme|cinematic|max|maximum|min|minimum"
    r"|\d{3,4}p|[248]k|\d{3,4}x\d{3,4}"
)
# These name a power plan or a driver's switch too, so they count only beside one of GRAPHICS.
SWITCHES = re.compile(r"quality|balanced|performance|native|on|off|no")
GRAPHICS = re.compile(r"quality|dlss\d?|dlaa|fsr\d?|xess|tsr|rt|ray|raytracing|msaa")
NOT_GRAPHICS = re.compile(r"priority|latency|power|reflex|fan|boost|clock")


def are_presets(a: Side, b: Side) -> bool:
    """By their resolutions, or by names that differ only as quality presets' do."""
    if a.first.kind != "capture":
        return False
    sizes = [side.facts.of("capture.resolution") for side in (a, b)]
    in_a, in_b = (set(re.findall(r"[^\W_]+", side.name.casefold())) for side in (a, b))
    graphics = any(map(GRAPHICS.fullmatch, in_a | in_b))
    named = in_a != in_b and all(
        LEVELS.fullmatch(word) or (graphics and (SWITCHES.fullmatch(word) or GRAPHICS.fullmatch(word)))
        for word in in_a ^ in_b
    )
    return (all(sizes) and sizes[0] != sizes[1]) or (
        named and not any(map(NOT_GRAPHICS.fullmatch, in_a | in_b))
    )
