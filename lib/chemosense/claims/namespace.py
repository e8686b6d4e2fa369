"""The parameters as variables of a notebook: which names were meant as such, and which have since changed."""

import ast
from collections.abc import Collection, Mapping
from contextlib import suppress
from numbers import Real
from pathlib import PurePath
from typing import Any

from IPython import get_ipython

from chemosense.errors import InputError, did_you_mean
from chemosense.wording import listed

_PAPERMILL = "# Parameters\n"
"""How the cell that papermill injects begins. A notebook's own first cell must begin otherwise."""
_LIKENESS = 0.75


def parameters_in(namespace: Mapping[str, Any], known: Collection[str]) -> dict[str, Any]:
    """The variables that are parameters, and any that were meant to be, so that they can be refused.

    Papermill only warns of a misspelt name, so every name in its cell counts. The cell of defaults may hold
    helper variables, so there a name counts if it resembles a parameter and the cell makes no use of it.
    """
    meant: set[str] = set()
    after_defaults = False
    for cell in namespace.get("In", []):
        assigned, used = _names(cell, ast.Store), _names(cell, ast.Load)
        injected = after_defaults and cell.startswith(_PAPERMILL)
        after_defaults = not injected and len(assigned.intersection(known)) > len(known) / 2
        if injected:
            meant |= assigned
        elif after_defaults:
            meant = {name for name in assigned - used if did_you_mean(name, known, _LIKENESS)}
    return {name: namespace[name] for name in sorted(meant.union(known)) if name in namespace}


def _names(cell: str, context: type[ast.expr_context]) -> set[str]:
    with suppress(SyntaxError):
        nodes = ast.walk(ast.parse(cell))
        return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, context)}
    return set()


class Watch:
    """Remembers some variables of the running notebook. Outside a notebook there are none."""

    def __init__(self, names: Collection[str]) -> None:
        self._namespace = shell.user_ns if (shell := get_ipython()) else {}
        # The values are kept, so that no other object can take the identity of one.
        self._values = {name: self._namespace[name] for name in names if name in self._namespace}
        self._states = {name: _state(value) for name, value in self._values.items()}

    def check(self) -> None:
        """Raise InputError if any has changed."""
        changed = [
            f"`{name}`" for name, was in self._states.items() if _state(self._namespace.get(name)) != was
        ]
        if changed:
            raise InputError(
                f"{listed(changed)} changed after the data were loaded, so this result would be out of date."
                " Run the second code cell again, and then this one.\nIf you meant a variable of"
                " your own, give it another name, and start from the first cell."
            )


def _state(value: Any) -> object:
    """Plain values are known by their text, which shows a change in place; others by identity."""
    return repr(value) if isinstance(value, str | Real | PurePath | list | tuple | dict) else id(value)
