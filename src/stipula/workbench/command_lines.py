"""Splits a command that a person has typed or pasted, as a POSIX shell would.

No shell runs it. So what only a shell can do is refused, and never passed on as if it were a word.
"""

import os
import re

from stipula.connections.context import HostContext
from stipula.workbench.refusals import RequestRefused, invalid
from stipula_models.workbench import SplitCommand

_VARIABLE = r"\$(?P<bare>[A-Za-z_]\w*)|\$\{(?P<braced>[A-Za-z_]\w*)\}"
_SUBSTITUTION = r"(?P<unsupported>`|\$[({\d@*#?!$-])"
_UNQUOTED = re.compile(
    r"(?P<continuation>\\\r?\n)"
    r"|(?P<space>[ \t]+)"
    r"|\\(?P<escaped>.)"
    r"|'(?P<single>[^']*)'"
    r'|"(?P<double>(?:\\.|[^"\\])*)"'
    r"""|(?P<unclosed>['"])"""
    rf"|{_VARIABLE}|{_SUBSTITUTION}"
    r"|(?P<operator>[|&;<>()*\r\n]|\$')"
    r"|.",
    re.DOTALL,
)
_IN_DOUBLE_QUOTES = re.compile(
    rf'(?P<continuation>\\\r?\n)|\\(?P<escaped>["\\$`])|{_VARIABLE}|{_SUBSTITUTION}'
)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=")
_HOME_FOLDER = re.compile(r"~[\w.-]*(?=/|\s|$)")


def split_command(text: str, context: HostContext) -> SplitCommand:
    """A `$NAME` is a variable that children inherit, or a secret, which stays `${NAME}`."""
    if os.name == "nt":
        text = re.sub(r'\\(?!["\r\n])', r"\\\\", text)  # There, a backslash parts folders.
    reader = _Reader(text.strip(), context)
    variables = {}
    words: list[str] = []
    while reader.skip_to_word():
        name = None
        if not words:
            name = reader.read_assigned_name()
        if name is None:
            words.append(reader.read_word())
        else:
            variables[name] = reader.read_word()
    if not words:
        raise invalid("text", "Enter a command.")
    return SplitCommand(variables=variables, words=words)


class _Reader:
    def __init__(self, text: str, context: HostContext) -> None:
        self._text = text
        self._context = context
        self._position = 0

    def skip_to_word(self) -> bool:
        """Pass over spaces, and tell whether a word follows. A comment ends the command."""
        while self._position < len(self._text):
            token = self._peek()
            if token.lastgroup not in ("space", "continuation"):
                return token[0] != "#"
            self._position = token.end()
        return False

    def read_assigned_name(self) -> str | None:
        assignment = _ASSIGNMENT.match(self._text, self._position)
        if assignment is None:
            return None
        self._position = assignment.end()
        return assignment[1]

    def read_word(self) -> str:
        word = ""
        home = _HOME_FOLDER.match(self._text, self._position)
        if home:
            word = os.path.expanduser(home[0])  # noqa: PTH111 - A Path raises for an unknown user.
            self._position = home.end()
        while self._position < len(self._text):
            token = self._peek()
            if token.lastgroup == "space":
                break
            word += self._interpret(token)
            self._position = token.end()
        return word

    def _peek(self) -> re.Match[str]:
        token = _UNQUOTED.match(self._text, self._position)
        assert token is not None  # Its last branch takes any character.
        return token

    def _interpret(self, token: re.Match[str]) -> str:
        match token.lastgroup:
            case "continuation":
                return ""
            case "escaped" | "single" as group:
                return token[group]
            case "double":
                return _IN_DOUBLE_QUOTES.sub(self._interpret, token["double"])
            case "bare" | "braced" as group:
                return self._look_up(token[group])
            case "unclosed":
                raise invalid("text", "A quote is not closed.")
            case "operator" | "unsupported":
                raise _refuse_shell_syntax(token[0])
        return token[0]

    def _look_up(self, name: str) -> str:
        if name in self._context.variables:
            return f"${{{name}}}"
        if name in self._context.inherited:
            return self._context.inherited[name]
        known = ", ".join(sorted([*self._context.inherited, *self._context.variables]))
        raise invalid("text", f"${name} is not one of the variables that can be used: {known}.")


def _refuse_shell_syntax(syntax: str) -> RequestRefused:
    if syntax.isspace():
        return invalid("text", "Enter one command. A line that goes on ends with a backslash.")
    return invalid("text", f"{syntax} needs a shell. Quote it, or run the command with sh -c '…'.")
