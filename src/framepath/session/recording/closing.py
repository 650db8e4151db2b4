"""Asks a game's windows to close, as their buttons do. The game may then save, ask its player, or stay."""

import os
import subprocess
import sys
from collections.abc import Set
from contextlib import suppress

ANSWER_S = 5

if sys.platform == "win32":

    def ask_to_close(process_ids: Set[int]) -> bool:
        """Whether any window was asked."""
        from win32more import UInt32
        from win32more.Windows.Win32.UI import WindowsAndMessaging as user32

        asked, window, owner = False, None, UInt32()
        while window := user32.FindWindowExW(None, window, None, None):
            user32.GetWindowThreadProcessId(window, owner)
            # A hidden window is no one's to close, and closing a dialog would answer its question.
            is_main = user32.IsWindowVisible(window) and not user32.GetWindow(window, user32.GW_OWNER)
            if owner.value in process_ids and is_main:
                asked |= bool(user32.PostMessageW(window, user32.WM_CLOSE, 0, 0))
        return asked

else:

    def ask_to_close(process_ids: Set[int]) -> bool:
        """Whether any window was asked. Under Wayland, most games have an X11 window."""
        return _ask_x11(process_ids) or _ask_sway(process_ids)

    def _ask_x11(process_ids: Set[int]) -> bool:
        with suppress(OSError):
            from framepath.session.recording.x11 import close_windows

            return close_windows(process_ids)
        return False

    def _ask_sway(process_ids: Set[int]) -> bool:
        """Wayland has no request for this, so it takes the compositor's own. Sway's `kill` only asks."""
        asked = False
        for pid in process_ids if os.environ.get("SWAYSOCK") else ():
            with suppress(OSError, subprocess.SubprocessError):
                subprocess.run(
                    ["swaymsg", f"[pid={pid}] kill"], capture_output=True, timeout=ANSWER_S, check=True
                )
                asked = True
        return asked
