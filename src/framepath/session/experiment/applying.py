"""Applies a plan's sides: their commands, their held processes and their background load."""

from collections.abc import Iterator
from contextlib import contextmanager

from framepath.actions import Experiment
from framepath.errors import FramepathError
from framepath.events import Notice, Tell
from framepath.session.commands import TIMEOUT_S, CommandRunner
from framepath.session.experiment.folder import Folder
from framepath.session.experiment.plan import Plan, PlannedSide
from framepath.session.process_tree import ProcessTree
from framepath.session.sudo import Sudo

SAVED_VARIABLE = "FRAMEPATH_SAVED"
# A no-op in both shells, so that a side with no command also starts a shell before its visit.
NOTHING = "exit 0"


class Applier:
    def __init__(self, plan: Plan, commands: CommandRunner, folder: Folder) -> None:
        self.plan, self.commands, self.folder = plan, commands, folder
        self.sudo = Sudo(command for _, command in plan.commands())
        self.last_applied: str | None = None
        self.left_as: str | None = None
        """What to tell the user of the machine's state, if the experiment ends now."""
        self.has_commands = any(side.run for side in plan.sides)
        self.background: tuple[str, ProcessTree] | None = None

    @contextmanager
    def applied(self, side: PlannedSide) -> Iterator[None]:
        """Its command runs even if it ran last, so that switching disturbs all sides alike."""
        self.sudo.renew()
        # Without the restore, a side with no command would be measured as the side before it.
        if command := side.run or (self.plan.restore if self.has_commands else None):
            self._switch(side, command)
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

    def _switch(self, side: PlannedSide, command: str) -> None:
        before = f" Before it, {self.last_applied} was applied." if self.last_applied else ""
        self.folder.note_applied(side.name)
        self.left_as = f"{side.name}'s command did not finish, so it may be partly applied.{before}"
        what = f"The command of side {side.name}" if side.run else "The restore command"
        self.commands.run(command, what, side.env)
        self.last_applied, self.left_as = side.name, f"Setting {side.name} is left applied."

    def restore(self) -> None:
        """If a second Ctrl-C cuts it short, the guardian runs it again."""
        if not self.plan.restore:
            return
        try:
            self.commands.run(self.plan.restore, "The restore command", cancellable=False)
        except FramepathError:
            self.commands.if_killed(None)
            raise
        self.commands.if_killed(None)
        self.left_as = None
        self.folder.note_applied(None)

    def _switch_background(self, wanted: str | None) -> None:
        if self.background and self.background[0] != wanted:
            self.commands.end(self.background[1])
            self.background = None
        if wanted and not self.background:
            self.background = wanted, self.commands.hold_background(wanted)


@contextmanager
def applying(plan: Plan, folder: Folder, tell: Tell, *, may_ask: bool) -> Iterator[Applier]:
    """At every ending, the held processes are ended, and then `restore` runs."""
    with CommandRunner(plan.seconds("command_timeout") or TIMEOUT_S) as commands:
        applier = Applier(plan, commands, folder)
        if (
            applier.has_commands
            and not plan.restore
            and (bare := [side.name for side in plan.sides if not side.run])
        ):
            tell(
                Notice(
                    f"Side {bare[0]} has no command, so it is measured with whatever the side before it "
                    "set. If the other commands change something, give it one that undoes them, or give "
                    "a restore command.",
                    Experiment({"restore": "COMMAND"}),
                )
            )
        if may_ask:
            applier.sudo.ask(tell)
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
                    applier.restore()
            except FramepathError as error:
                # An earlier error is the one that stopped the experiment, so it is the one that is raised.
                if not failed:
                    raise
                tell(Notice(str(error)))
            finally:
                if applier.left_as:
                    tell(Notice(applier.left_as))
