"""What a result's place in the library says: whose PC it is from, and which game.

What was dropped on the page lies in `added/OWNER`, and a game's log in `added/OWNER/GAME`.
"""

import re
from pathlib import PurePath

from framepath.session.grid_folders import NOT_IN_A_NAME, WINDOWS_DEVICE

ADDED = "added"
THIS_PC, ANOTHER_PC, NO_OWNER = "This PC", "Another PC", "PC not named"
NO_GAME = "Unknown game"
MAX_FILE_NAME_BYTES = 150


def plain_name(given: str) -> str:
    """One that any file system takes. A long one keeps its end, which says what kind of file it is."""
    name = NOT_IN_A_NAME.sub("_", given)
    name = name.encode(errors="replace")[-MAX_FILE_NAME_BYTES:].decode(errors="ignore").strip(". ")
    return f"_{name}" if not name or WINDOWS_DEVICE.match(name) else name


def place_for(owner: str, game: str = "") -> PurePath:
    """Only a run that the user says is this PC's goes where this PC's history is read from."""
    if owner == THIS_PC and not game:
        return PurePath()
    return PurePath(ADDED, *map(plain_name, filter(None, [owner or NO_OWNER, game])))


def owner_and_game(place: PurePath) -> tuple[str, str]:
    """Each is empty where the folder doesn't say."""
    top, owner, game = (*place.parts, "", "", "")[:3]
    return (owner or NO_OWNER, game) if top == ADDED else ("", "")


def game_of(application: str | None) -> str:
    return re.sub(r"(?i)\.exe$", "", application or "") or NO_GAME
