"""Names that stand for others: what each really means, and what a user can try."""

import re
from typing import NamedTuple

from framepath.results.trace import (
    DISK,
    DPC,
    GAME,
    GPU,
    IDLE_EXIT,
    INTERRUPT,
    PROCESS,
    SLEPT,
    SOFTIRQ,
    STOPPED,
    Holder,
)


class Remedy(NamedTuple):
    stands_for: str | None
    what_to_try: str


NETWORK = "Update the network adapter's driver, or measure with the network off."
STORAGE = "Look for a program that is reading or writing a lot, and update the storage driver."
GRAPHICS = "Try another version of the graphics driver, and close overlays and hardware monitors."
DEVICES = "Unplug USB devices one at a time, and try a lower polling rate for the mouse."
SENSORS = "Close hardware monitors and lighting software, and update the firmware."
SHARING = "Close busy programs, or keep framepath on another CPU."
GPU_USER = "Close it, or stop its video or recording, and measure again."
SHADERS = "Play the same scene again, since shaders are kept once compiled, or turn on shader pre-caching."
LOADING = "Put the game on a faster disk, or lower its texture quality and view distance."
IN_THE_GAME = "Lower the settings that load the CPU, remove mods, or update the game."
WHO_STOPS = "Look for what pauses programs: a debugger, a CPU limiter, a game booster or a power saver."
HANDLERS = (INTERRUPT, DPC)
KNOWN = (
    (HANDLERS, r"wdf01000\.sys", "any driver built on Windows' driver framework, most often USB", DEVICES),
    (HANDLERS, r"(ndis|netio|tcpip|afd)\.sys", "the network adapter's driver and its traffic", NETWORK),
    (HANDLERS, r"dxg(krnl|mms\d)\.sys", "the graphics driver", GRAPHICS),
    (HANDLERS, r"(storport|ataport|classpnp)\.sys", "the disk's driver", STORAGE),
    (HANDLERS, r"usb(port|xhci)\.sys|[xe]hci.hcd.*", "any USB device", DEVICES),
    (HANDLERS, r"acpi(\.sys)?", "the firmware: power, fans and sensors", SENSORS),
    (HANDLERS, r"(hdaudbus|portcls)\.sys", "the sound driver", "Update it, or disable unused sound devices."),
    (HANDLERS, r"ntoskrnl\.exe|hal\.dll", "Windows' own timers and housekeeping", SHARING),
    (HANDLERS, r"(nvlddmkm|amdkmdag|igdkmdn?64)\.sys|nvidia|amdgpu|i915|xe", None, GRAPHICS),
    ((INTERRUPT,), r"local_timer", "the CPU's timer, which runs every program's timers", SHARING),
    ((INTERRUPT,), r"call_function.*|reschedule|irq_work", "a request from another CPU", SHARING),
    ((INTERRUPT,), r"nmi", "a profiler or the kernel's watchdog", "Stop perf, or try nmi_watchdog=0."),
    ((SOFTIRQ,), r"net_[rt]x", "network traffic", NETWORK),
    ((SOFTIRQ,), r"block|irq_poll", "finished disk requests", STORAGE),
    ((SOFTIRQ,), r"tasklet|hi", "work that a driver put off, often USB, sound or Wi-Fi", DEVICES),
    ((SOFTIRQ,), r".*", "the kernel's timers and housekeeping", SHARING),
    ((PROCESS,), r"kworker", "work that a driver or file system queued", "Look up its work item's driver."),
    ((PROCESS,), r"ksoftirqd", "interrupts' follow-up work, usually the network's", NETWORK),
    ((PROCESS,), r"kswapd\d*|kcompactd\d*|memcompression", "a shortage of memory", "Close large programs."),
    ((PROCESS,), r"jbd2/.*|btrfs-.*|xfsaild.*|txg_sync", "a file system writing to its disk", STORAGE),
    ((PROCESS,), r"migration|rcu[a-z_]*|khugepaged|ksmd|kdamond.*", "the kernel's own housekeeping", SHARING),
    ((PROCESS,), r"system", "threads of Windows and of its drivers", "Update or remove recent drivers."),
    ((PROCESS,), r"svchost\.exe", "a Windows service", "Find the busy service in Task Manager."),
    ((PROCESS,), r"wmiprvse\.exe", "a program that polls the hardware", SENSORS),
    ((PROCESS,), r"dwm\.exe|xorg|xwayland|gnome-shell|kwin_.*", "the desktop", "Close animated windows."),
    ((PROCESS,), r"wineserver", "Wine's own kernel", "Try a Proton or Wine that has ntsync."),
    ((PROCESS,), r"framepath", None, "Record again without tracing, to see whether those stutters go."),
    ((GAME,), r".*(shader|compil|pso|pipeline|:sh).*", "compiling shaders", SHADERS),
    ((GAME,), r".*(stream|load|asset|iodispatch).*", "loading the game's data", LOADING),
    ((GAME,), r"gc(\W.*)?|.*(garbage|finalizer).*", "the game's garbage collector", IN_THE_GAME),
    ((GAME,), r"llvmpipe.*", "drawing on the CPU, with no GPU", "Install your GPU's driver."),
    ((GAME,), r"(dxvk|vkd3d).*", "Proton's translation of Direct3D", "Try another version of Proton."),
    ((PROCESS,), r"msmpeng\.exe", "Microsoft Defender", "Let its scan finish, and measure again."),
)
BY_KIND = {
    PROCESS: "Close it, or lower its priority, and measure again.",
    INTERRUPT: "Update that device's driver, or move its interrupt to another CPU.",
    DPC: "Update or roll back that driver, or disable its device and measure again.",
    GAME: IN_THE_GAME,
    DISK: "Put the game on a faster disk, pause downloads and scans, and check that memory isn't full.",
    GPU: "Lower the texture quality and other graphics settings, and close other programs that use the GPU.",
    IDLE_EXIT: "Try a performance power plan, or limit the CPU's deep idle states.",
}


# Handlers and kernel threads that end a wait for a device, by their names or their work items'.
GRAPHICS_WAKERS = re.compile(
    r"(dxg\w+|nvlddmkm|amdkmdag|igdkmdn?64)\.sys"
    r"|(nvidia|amdgpu|radeon|nouveau|i915|xe|drm|dma_fence)([_-].*)?",
    re.IGNORECASE,
)
STORAGE_WAKERS = re.compile(
    r"(stor\w+|ataport|classpnp|ntfs|iastor\w*)\.sys|block|irq_poll|nvme\d+q\d+|ahci.*|virtio\d+-req\..*"
    r"|(btrfs|ext4|xfs|f2fs|iomap|blk|bio|kcryptd|dmcrypt|nvme|loop|jbd2)[_/-].*|kcryptd|z_(rd|wr)_.*",
    re.IGNORECASE,
)


def is_graphics(waker: Holder) -> bool:
    return _is_among(waker, GRAPHICS_WAKERS)


def is_storage(waker: Holder) -> bool:
    return _is_among(waker, STORAGE_WAKERS)


def _is_among(waker: Holder, names: re.Pattern[str]) -> bool:
    name = waker.detail or "" if waker.name == "kworker" else waker.name
    return waker.kind != GAME and bool(names.fullmatch(name))


def advice_on(kind: str, name: str, detail: str | None = None) -> Remedy:
    if detail == STOPPED:
        return Remedy(None, WHO_STOPS)
    if kind == GAME and detail == SLEPT:
        return Remedy(None, "Play without its frame limiter, mods and overlays, or update the game.")
    for kinds, pattern, stands_for, what_to_try in KNOWN:
        if kind in kinds and re.fullmatch(pattern, name, re.IGNORECASE):
            return Remedy(stands_for, what_to_try)
    return Remedy(None, BY_KIND.get(kind, SHARING))
