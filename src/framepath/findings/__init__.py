"""The catalogue of findings, a file a topic. Analysis calls an entry with values, and writes no sentence.

An entry is a function. Its name is the code, its parameters are the values, and its docstring is its row in
docs/warnings.md. The words are for someone who has only played games, and name no flag, command or key.
"""

from framepath.findings.finding import Finding, Severity, Wording, gravest_first, warning
from framepath.findings.missing import Reason, action_of

__all__ = ["Finding", "Reason", "Severity", "Wording", "action_of", "gravest_first", "warning"]
