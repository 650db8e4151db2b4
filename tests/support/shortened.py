"""Run as a script, it is the framepath command with presets of a moment, and if asked, the fake worker."""

import os
import sys
from pathlib import Path

FAKE = "--on-the-fake-machine"
SHORT_COMMAND = [sys.executable, "-P", __file__]

if __name__ == "__main__":
    from framepath.__main__ import main
    from framepath.measure import plan
    from framepath.session.experiment import schedule

    # Long has blocks that a test can act within.
    plan.PRESETS.update(quick=(1, 20), standard=(1, 20), long=(3, 600))
    schedule.DURATION_S.update({None: 1, "quick": 1, "standard": 1})
    schedule.MIN_ROUNDS = schedule.MIN_DEFAULT_ROUNDS = 2
    if FAKE in sys.argv:
        sys.argv.remove(FAKE)
        sys.path.insert(0, str(Path(__file__).parents[1]))
        import pytest

        from framepath.session.experiment import game_plan

        from support.fake_machine import FakeMachine

        machine = FakeMachine().install(pytest.MonkeyPatch())
        machine.has_screen = True
        game_plan.DURATION_S, game_plan.VISIT_S, game_plan.SETTLE_S = 3, 0.3, 0.05
        game_plan.MIN_DEFAULT_ROUNDS = 4
        # Each start of the app stands for a restart of the PC, and a file for a setting that harms.
        machine.set_facts(boot_id=str(os.getpid()))
        machine.delay(
            "cpu_processing", lambda _: float(Path(os.environ.get("XDG_STATE_HOME", ""), "harm").exists())
        )
    main()
