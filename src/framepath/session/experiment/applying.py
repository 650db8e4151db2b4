"""Applies a plan's sides: their commands, their held processes and their background load."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from framepath.actions import Undo
from framepath.claims import Claim
from framepath.errors import FramepathError
from framepath.events import Notice, Tell
from framepath.session.commands import TIMEOUT_S, CommandRunner
from framepath.session.experiment.folder import Folder
from framepath.session.experiment.own_setting import keep_own_setting, tell_of_others
from framepath.session.experiment.plan import Plan, PlannedSide
from framepath.session.process_tree import ProcessTree
from framepath.session.sudo import Sudo

SAVED_VARIABLE = "FRAMEPATH_SAVED"
# A no-op in both shells, so that every side starts as many shells before its visit.
NOTHING = "exit 0"


class Applier:
    def __init__(self, plan: Plan, commands: CommandRunner, folder: Folder) -> None:
        self.plan, self.commands, self.folder = plan, commands, folder
        self.sudo = Sudo(command for _, command in plan.commands())
        self.last_applied: str | None = None
        self.left_as: str | None = None
        """What to tell the user of the machine's state, if the experiment ends now."""
        self.has_commands = any(side.run for side in plan.sides)
        runs = {side.run for side in plan.sides}
        self.stacks = None in runs and len(runs) > 2
        """Several sides each change something from how the machine was, so one could stay under the next."""
        self.ends_on = plan.sides[0] if self.has_commands and not plan.restore else None
        """With no `restore`, every side has a command, and the reference's takes its place."""
        self.saved: Path | None = None
        self.background: tuple[str, ProcessTree] | None = None

    @contextmanager
    def applied(self, side: PlannedSide) -> Iterator[None]:
        """Its command runs even if it ran last, so that switching disturbs all sides alike."""
        self.sudo.renew()
        if self.stacks:
            self._switch(side, None)
            self._switch(side, side.run or NOTHING)
        elif self.has_commands:
            self._switch(side, side.run)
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

    def _switch(self, side: PlannedSide, command: str | None) -> None:
        """With no command, by the restore."""
        before = f" Before it, {self.last_applied} was applied." if self.last_applied else ""
        if self.ends_on and not self.left_as:
            self.commands.if_killed(self.ends_on.run, self.folder.path, env=self.ends_on.env)
        self.folder.note_applied(side.name)
        self.left_as = f"{side.name}'s command did not finish, so it may be partly applied.{before}"
        what = f"The command of side {side.name}" if command else "The restore command"
        self.commands.run(command or self.plan.restore or NOTHING, what, side.env)
        self.last_applied, self.left_as = side.name, f"Setting {side.name} is left applied."

    def restore(self) -> None:
        """If a second Ctrl-C cuts it short, the guardian runs it again."""
        try:
            if self.plan.restore:
                self.commands.run(self.plan.restore, "The restore command", cancellable=False)
            elif (side := self.ends_on) and side.run and self.folder.record.applied:
                self.left_as = self.left_as or f"Setting {self.folder.record.applied} is left applied."
                self.commands.run(side.run, f"The command of side {side.name}", side.env, cancellable=False)
            else:
                return
        except FramepathError:
            self.commands.if_killed(None)
            raise
        try:
            if self.saved:
                self.saved.unlink(missing_ok=True)
            self.folder.note_applied(None)
        except FramepathError:
            self.left_as = None
            self.commands.if_killed(None)
            raise
        self.commands.if_killed(None)

    def tell_if_left(self, tell: Tell) -> None:
        """Only the user sees this, so it may hold the whole command."""
        if not self.left_as:
            return
        if not self.folder.record.applied:
            if self.ends_on:
                tell(Notice(f"The machine is left on the reference's setting, {self.ends_on.name}."))
            return
        undo = f" To undo it, run: {self.ends_on.run if self.ends_on else self.plan.restore}"
        if (saved := self.commands.env.get(SAVED_VARIABLE)) is not None:
            undo += f' ({SAVED_VARIABLE} was "{saved}".)'
        tell(Notice(self.left_as + undo, Undo(self.folder.record.applied)))

    def _switch_background(self, wanted: str | None) -> None:
        if self.background and self.background[0] != wanted:
            self.commands.end(self.background[1])
            self.background = None
        if wanted and not self.background:
            self.background = wanted, self.commands.hold_background(wanted)


@contextmanager
def applying(plan: Plan, folder: Folder, claim: Claim, tell: Tell, *, may_ask: bool) -> Iterator[Applier]:
    """At every ending, the held processes are ended, and then `restore` or the reference's command runs."""
    commands = CommandRunner(plan.seconds("command_timeout") or TIMEOUT_S, claim)
    applier = Applier(plan, commands, folder)
    try:
        with commands:
            tell_of_others(folder.path, tell)
            if may_ask:
                applier.sudo.ask(tell)
            if plan.save:
                own = commands.output_of(plan.save, "The save command")
                if plan.restore:
                    own, applier.saved = keep_own_setting(plan.save, own, folder, tell)
                commands.env[SAVED_VARIABLE] = own
            if plan.restore:
                commands.if_killed(plan.restore, folder.path, applier.saved)
            with _restored(applier, tell):
                yield applier
    finally:
        # After a second Ctrl-C it is the guardian that restored, and that noted it.
        folder.read_applied()
        applier.tell_if_left(tell)


@contextmanager
def _restored(applier: Applier, tell: Tell) -> Iterator[None]:
    failed = True
    try:
        yield
        failed = False
    finally:
        try:
            try:
                applier.commands.end_all()
            finally:
                applier.restore()
        except FramepathError as error:
            # An earlier error is the one that stopped the experiment, so it is the one that is raised.
            if not failed:
                raise
            tell(Notice(str(error)))
