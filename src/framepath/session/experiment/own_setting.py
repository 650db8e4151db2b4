"""Keeps the user's own setting from being taken for an experiment's, or an experiment's for the user's."""

import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import msgspec

from framepath.actions import Resume
from framepath.claims import Claim, claimed
from framepath.errors import FramepathError
from framepath.events import Notice, Status, Tell, raise_if_cancelled
from framepath.output import STATE_VARIABLE, private_folder, replacing
from framepath.results.experiment import read_record
from framepath.results.sealing import digest
from framepath.session.experiment.folder import Folder

BUSY = (
    "Another experiment is running on this machine, and the two would change each other's settings and "
    "figures. Let it finish, or stop it."
)
RESTORE_PATIENCE_S, POLL_S = 60, 0.05


@contextmanager
def whole_machine(tell: Tell) -> Iterator[Claim]:
    """Gives the claim that the guardian is to hold too, so that the next experiment waits for its restore."""
    machine = os.environ.get(STATE_VARIABLE, "")
    with claimed(f"experiment {machine}", BUSY):
        for poll in range(round(RESTORE_PATIENCE_S / POLL_S)):
            with closing(Claim(f"settings {machine}")) as claim:
                if claim.held:
                    yield claim
                    return
            if not poll:
                tell(Status("Waiting for the last experiment to put the machine back", 0))
            raise_if_cancelled()
            time.sleep(POLL_S)
        raise FramepathError(BUSY)


class SavedSetting(msgspec.Struct):
    """What `save` printed. It is kept in the user's private folder until `restore` has succeeded."""

    value: bytes
    folder: bytes
    save: str
    """The command's digest."""

    def left_applied(self) -> str | None:
        with suppress(FramepathError):
            return read_record(os.fsdecode(self.folder)).applied
        return None


def _unrestored() -> dict[Path, SavedSetting]:
    found = {}
    for path in sorted(private_folder().glob("saved-*.json")):
        with suppress(OSError, msgspec.DecodeError):
            found[path] = msgspec.json.decode(path.read_bytes(), type=SavedSetting)
    return found


def tell_of_others(folder: Path, tell: Tell) -> None:
    for saved in _unrestored().values():
        if saved.folder != os.fsencode(folder.resolve()) and (side := saved.left_applied()):
            tell(
                Notice(
                    f"Setting {side} may still be applied: the experiment in {os.fsdecode(saved.folder)} did "
                    f'not restore it. Before that, its save command gave "{os.fsdecode(saved.value)}".'
                )
            )


def keep_own_setting(save: str, printed: str, folder: Folder, tell: Tell) -> tuple[str, Path]:
    """Gives the user's own setting, and the file that holds it. After a power cut, `printed` is a side's."""
    ours = SavedSetting(os.fsencode(printed), os.fsencode(folder.path.resolve()), digest(save))
    path = private_folder() / f"saved-{digest(f'{Path.cwd()} {save}')}.json"
    known = {
        its_path: earlier
        for its_path, earlier in _unrestored().items()
        if earlier.folder == ours.folder or its_path == path
    }
    if (side := folder.record.applied) and not any(earlier.save == ours.save for earlier in known.values()):
        # It was begun by 1.1.0, by another user, or with another save command.
        folder.note_applied(None)
        raise FramepathError(
            f'The save command gives "{printed}", which may be what {side} left, and your own setting is '
            "not on record. Set the one that you want to keep.",
            Resume(),
        )
    for earlier_path, earlier in known.items():
        if earlier.save != ours.save:
            continue
        if earlier.value == ours.value:
            earlier_path.unlink()
            continue
        was = os.fsdecode(earlier.value)
        found = f'The save command gives "{printed}", and gave "{was}" before an experiment that was cut off.'
        if not earlier.left_applied():
            # Its folder is gone, so this may be long ago, and the user may have chosen anew since.
            earlier_path.unlink()
            raise FramepathError(f"{found} Set the one that you want to keep.", Resume())
        tell(Notice(f'{found} "{was}" will be put back.'))
        return was, earlier_path
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(path) as partial:
            partial.touch(mode=0o600)
            with partial.open("wb") as file:
                file.write(msgspec.json.encode(ours))
                file.flush()
                os.fsync(file.fileno())
    except (OSError, FramepathError):
        tell(Notice(f'Your setting is "{printed}". Note it: it can\'t be kept in {path.parent}.'))
    return printed, path
