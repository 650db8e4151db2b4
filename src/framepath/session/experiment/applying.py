"""Applies a plan's sides: their commands, their held processes and their background load."""

from collections.abc import Iterator
from contextlib import contextmanager

from framepath.errors import FramepathError
from framepath.events import Notice, Tell
from framepath.session.commands import TIMEOUT_S, CommandRunner
from framepath.session.experiment.folder import Folder
from framepath.session.experiment.plan import Plan, PlannedSide
from framepath.session.process_tree import ProcessTree
from framepath.session.switchboard import AppliedSide

SAVED_VARIABLE = "FRAMEPATH_SAVED"
# It does nothing in either shell, and costs what starting any command does.
NOTHING = "exit 0"


class Applier:
    def __init__(self, plan: Plan, commands: CommandRunner, switchboard: AppliedSide) -> None:
        self.plan, self.commands, self.switchboard = plan, commands, switchboard
        self.has_commands = any(side.run for side in plan.sides)
        self.background: tuple[str, ProcessTree] | None = None

    @contextmanager
    def applied(self, side: PlannedSide) -> Iterator[None]:
        """Its command runs even if it ran last, so that switching disturbs all sides alike."""
        if side.run or (self.has_commands and self.plan.restore):
            # Without the restore, a side with no command would be measured as the side before it.
            what = f"The command of side {side.name}" if side.run else "The restore command"
            with self.switchboard.switching_to(side.name):
                self.commands.run(side.run or self.plan.restore or NOTHING, what, side.env)
        elif self.has_commands:
            self.commands.run(NOTHING, "The shell")
        self._switch_background((self.plan.options | side.options).get("background"))
        held = (
            self.commands.hold(side.hold, f"The held process of side {side.name}", side.env)
            if side.hold
            else None
        )
        yield
        self.commands.check_held()
        if held:
            self.commands.end(held)

    def _switch_background(self, wanted: str | None) -> None:
        if self.background and self.background[0] != wanted:
            self.commands.end(self.background[1])
            self.background = None
        if wanted and not self.background:
            self.background = wanted, self.commands.hold_background(wanted)


@contextmanager
def applying(plan: Plan, folder: Folder, tell: Tell) -> Iterator[Applier]:
    """At every ending, the held processes are ended, and then `restore` runs."""
    switchboard = AppliedSide(folder.note_applied)
    with CommandRunner(plan.seconds("command_timeout") or TIMEOUT_S) as commands:
        applier = Applier(plan, commands, switchboard)
        if (
            applier.has_commands
            and not plan.restore
            and (bare := [side.name for side in plan.sides if not side.run])
        ):
            tell(
                Notice(
                    f"Side {bare[0]} has no command, so it is measured with whatever the side before it "
                    "set. If the other commands change something, give it one that undoes them, or give "
                    "--restore."
                )
            )
        if plan.save:
            commands.env[SAVED_VARIABLE] = commands.run(plan.save, "The save command")
        if plan.restore:
            commands.if_killed(plan.restore, folder.path)
        failed = True
        try:
            yield applier
            failed = False
        finally:
            try:
                try:
                    commands.end_all()
                finally:
                    _restore(plan, commands, switchboard)
            except FramepathError as error:
                # An earlier error is the one that stopped the experiment, and stays the answer.
                if not failed:
                    raise
                tell(Notice(str(error)))
            finally:
                switchboard.tell_state(tell)


def _restore(plan: Plan, commands: CommandRunner, switchboard: AppliedSide) -> None:
    """If a second Ctrl-C cuts it short, the guardian runs it again."""
    if not plan.restore:
        return
    try:
        commands.run(plan.restore, "The restore command", cancellable=False)
    except FramepathError:
        commands.if_killed(None)
        raise
    commands.if_killed(None)
    switchboard.restored()
