"""Follows a game into a Flatpak, which has a /tmp of its own and takes MangoHud from an extension."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PurePath

from framepath.errors import FramepathError

EXTENSION = "org.freedesktop.Platform.VulkanLayer.MangoHud"
EXTENSION_FOLDER = "usr/lib/extensions/vulkan/MangoHud"


def _after_run(command: Sequence[str]) -> int | None:
    names = [PurePath(word).name for word in command]
    if "flatpak" in names and "run" in command[(start := names.index("flatpak")) :]:
        return command.index("run", start) + 1
    return None


def runs_flatpak(command: Sequence[str]) -> bool:
    return _after_run(command) is not None


def with_mangohud(command: Sequence[str], folder: Path, config: str) -> list[str]:
    """For this launch alone, the sandbox may write to `folder`, and loads its own MangoHud."""
    at = _after_run(command)
    options = f"--filesystem={folder}", "--env=MANGOHUD=1", f"--env=MANGOHUD_CONFIGFILE={config}"
    return [*command[:at], *options, *command[at:]]


def check_sandboxes(roots: Iterable[Path], folder: Path) -> None:
    """Fails at once where no frame could ever be seen. `roots` is each process's view of the files."""
    for root in roots:
        with suppress(OSError):
            # Flatpak's own helpers have the first of these too.
            if not ((root / ".flatpak-info").exists() and (root / "app").exists()):
                continue
            sees_folder = (root / folder.relative_to("/")).exists()
            has_extension = (root / EXTENSION_FOLDER).exists()
            # A process that has just ended has no files at all.
            if not (root / "app").exists():
                continue
            if not sees_folder:
                raise FramepathError(
                    "The game's command starts a Flatpak, whose sandbox can't write the log. Give that "
                    "Flatpak's own command after --: flatpak run APP_ID"
                )
            if not has_extension:
                raise FramepathError(
                    "This Flatpak has no MangoHud, and can't load the system's. Install the branch that "
                    f"matches its runtime: flatpak install {EXTENSION}"
                )
