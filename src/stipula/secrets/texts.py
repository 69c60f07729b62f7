"""Finds credentials inside free text, such as a log, a URL or the content of a file."""

import re
from collections.abc import Collection, Iterable, Iterator

from stipula.secrets.names import is_secret_field, is_secret_parameter, is_token, spell_out
from stipula.secrets.tokens import Span, find_tokens, looks_plain, looks_random

SCHEME = r"(?:(?i:bearer|basic|token) +)?"
"""What may stand before the credential in an `Authorization` header."""

# Each secret name and each pattern below holds one of these. Most texts hold none.
_TELLTALE = re.compile(
    r"://|a(?:ctivate|ssertion|uth)|b(?:asic |earer)|c(?:ode|onfirm|ookie|red|url)|hook|invite|jwt"
    r"|key|magic|otp|p(?:ass|at(?![a-rt-z])|in|w)|reset|s(?:ecret|ess|id|ig|rf)|token|unsub|verify"
)
# In each of these, the group `value` is a credential, whatever it looks like.
_SURE_PLACES = (
    re.compile(
        r"(?P<value>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
        r".*?(?:-----END [A-Z0-9 ]{0,50}-----|\Z))",
        re.DOTALL,
    ),
    re.compile(r"://[^/\s:@]*+:(?P<value>[^/\s]{1,300})@"),
    re.compile(
        r"\b(?:[Bb]earer|Basic) +(?P<value>(?=[\w.~+/-]*(?:[\d=]|[a-z][A-Z]))[\w.~+/=-]{8,})"
    ),
    re.compile(r"\bcurl\b[^\n]{0,300}? (?:-u|--user)[ =][\"']?[^\s:]{0,100}:(?P<value>[^\s\"']+)"),
    re.compile(r"(?i)\bpass(?:word|phrase|code) is:? [\"'`]?(?![a-z]+\b)(?P<value>[^\s\"'`]{4,})"),
)
# In each of these, `name` says whether `value` is one.
_NAMED_PLACES = (
    re.compile(r"<(?P<name>[\w:.-]{1,80}+)(?: [^<>]{0,200})?>(?P<value>[^<]++)(?=</)"),
    re.compile(r"(?<!\S)--(?P<name>[\w-]{1,80}+) +[\"']?(?P<value>[^\s\"'<$-][^\s\"']*+)"),
    re.compile(
        r"(?i)\b(?:name|key)[\"']? ?[:=] ?[\"']?(?P<name>[\w.-]{1,80}+)[\"']?,?\s{0,40}"
        r"[\"']?value[\"']? ?[:=] ?[\"']?(?P<value>[^\s\"']++)"
    ),
)
_ASSIGNMENT = re.compile(
    r"(?<![\w.-])(?P<name>[\w.-]{1,80}+)(?:\\?[\"']\]?|\*\*|`)?"
    r"(?P<sign>[ \t]{0,20}(?::=|=>|=(?!=)|:(?!//|:))(?:\*\*)?[ \t]{0,20})"
)
_QUOTED_VALUE = re.compile(
    rf"(?P<quote>\\?[\"'`]){SCHEME}(?P<value>(?:(?!(?P=quote))(?:\\.|[^\\\n]))*+)"
)
_BARE_VALUE = re.compile(rf"{SCHEME}(?P<value>[^\s\"'<&;]++)")
_REST_OF_LINE = re.compile(rf"{SCHEME}(?P<value>[^\r\n]*[^\s,])")
_INDENTATION = re.compile(r"(?:\A|\n)[ \t>*-]*\Z")
# What stands after `password:` in source code, templates and error messages.
_STAND_IN = re.compile(
    r"(?i)(?:none|null|nil|undefined|true|false|str|string|required|optional|missing|invalid"
    r"|expired|\*+)\W*$|\$\{|\$[A-Z_]+$|[{\[|>]$|\{[{\"']|\[[\"']|[a-z_.]+[(\[]|<masked>"
)
_WORD_OR_NAME = re.compile(
    r"(?P<word>[A-Za-z_.]{1,80}+)(?:(?P<more_code>\)|,[\r\n]|, \w+[=:]| [|=] )|(?=[\s,]|\Z))"
)
# As in "Unexpected token: name".
_ALSO_ORDINARY_WORDS = ("assertion", "auth", "cookies", "credentials", "pass", "token", "tokens")
_QUERY_PARAMETER = re.compile(r"[?&#](?P<name>[\w.%\[\]-]{1,80}+)=(?P<value>[^&#\s\"'<]++)")
_STEP_OF_PATH = re.compile(r"/(?P<name>[\w-]{1,40}+)(?=/(?P<value>[\w.~%=:-]{8,}+))")
_LINK_WITH_TOKEN = re.compile(
    r"(?:activate|confirm|hooks?|invite|key|magic(?:_link)?|reset|unsubscribe|verify(?:_email)?)$"
)
_URL_USER = re.compile(r"://(?P<value>[^/\s:@]{16,}+)@")

_JSON_ESCAPE = re.compile(r"\\(?:u....|.)")

_OAUTH_GRANT_FIELDS = ("grant_type", "code_verifier", "redirect_uri")
_SHORTEST_CODE = 12
_SHORTEST_QUERY_CODE = 6
_SHORTEST_KEY = 8
_LONGEST_ID = 36


def find_in_text(text: str) -> list[Span]:
    """Return the places of the credentials in a text, in order and without overlaps."""
    spans = list(find_tokens(text))
    if _TELLTALE.search(text.lower()):
        spans += _find_by_place(text)
        spans += _find_assigned(text)
        spans += _find_in_urls(text)
    if not spans:
        return spans
    return merge_spans(spans)


def may_hold_credentials(json_text: str) -> bool:
    """Tell quickly from a value's JSON text whether the value is worth searching."""
    if _TELLTALE.search(json_text.lower()):
        return True
    # The letter of an escape such as `\n` would hide the start of a token after it.
    return any(find_tokens(_JSON_ESCAPE.sub(" ", json_text)))


def merge_spans(spans: Iterable[Span]) -> list[Span]:
    """Sort the spans, and join those that overlap. The first of them gives its name."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if merged and span.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(span.end, merged[-1].end))
        elif span.start < span.end:
            merged.append(span)
    return merged


def is_oauth_code(code: str, other_names: Collection[str]) -> bool:
    """Tell OAuth's `code` from the code of an error, a country or a coupon."""
    if any(name in other_names for name in _OAUTH_GRANT_FIELDS):
        return True
    if len(code) < _SHORTEST_CODE or not re.fullmatch(r"[\w./%~=+-]+", code):
        return False
    if "state" in other_names:
        return not looks_plain(code)
    return looks_random(code) and not code.isupper() and not code.isdigit()


def looks_like_key(text: str) -> bool:
    """Judge a value under a name such as `token`, which may also mean a word of text."""
    is_one_word = len(text.split()) == 1
    return is_one_word and len(text) >= _SHORTEST_KEY and not text.strip().istitle()


def _find_by_place(text: str) -> Iterator[Span]:
    for pattern in _SURE_PLACES:
        for found in pattern.finditer(text):
            if not found["value"].startswith("${"):
                yield Span(*found.span("value"))
    for pattern in _NAMED_PLACES:
        for found in pattern.finditer(text):
            if is_secret_field(found["name"]) and found["value"].strip():
                yield Span(*found.span("value"), found["name"])


def _find_assigned(text: str) -> Iterator[Span]:
    """Find `NAME=value`, `name: value` and their like, with or without quotes."""
    position = 0
    while True:
        assignment = _ASSIGNMENT.search(text, position)
        if assignment is None:
            return
        position = assignment.end()
        name = assignment["name"]
        if not is_secret_field(name) or name in ("PWD", "OLDPWD", "PASS"):
            continue
        found = _match_value(text, assignment)
        if found is None or _STAND_IN.match(found["value"]):
            continue
        if is_token(name) and found["value"].rstrip(",.)}").isdigit():  # It is a count.
            continue
        position = found.end()
        yield Span(*found.span("value"), name)


def _match_value(text: str, assignment: re.Match[str]) -> re.Match[str] | None:
    """Match the value after `name=` or `name:`, unless it is a stand-in or an ordinary word."""
    quoted = _QUOTED_VALUE.match(text, assignment.end())
    if quoted:
        return quoted
    bare = _BARE_VALUE.match(text, assignment.end())
    if bare is None or _STAND_IN.match(bare["value"]):
        return None
    if _is_ordinary_word(text, assignment, bare):
        return None
    # In YAML, INI and HTTP, a name starts its line and the value may hold spaces.
    before = text[max(0, assignment.start() - 40) : assignment.start()]
    if assignment["sign"] != "=" and _INDENTATION.search(before):
        return _REST_OF_LINE.match(text, assignment.end())
    return bare


def _is_ordinary_word(text: str, assignment: re.Match[str], bare: re.Match[str]) -> bool:
    """Tell a name in a program, or a word of a sentence, from a password that is only letters."""
    word = _WORD_OR_NAME.match(text, bare.start("value"))
    has_scheme = bare.start("value") > bare.start()
    if word is None or has_scheme or looks_random(word["word"]):
        return False
    if word["more_code"] or is_secret_field(word["word"]):  # As in `password=password`.
        return True
    return assignment["sign"] != "=" and spell_out(assignment["name"]) in _ALSO_ORDINARY_WORDS


def _find_in_urls(text: str) -> Iterator[Span]:
    parameters = list(_QUERY_PARAMETER.finditer(text))
    names = {parameter["name"] for parameter in parameters}
    for parameter in parameters:
        name, value = parameter.group("name", "value")
        is_code = name == "code" and is_oauth_query_code(value, names)
        if is_code or (is_secret_parameter(name) and not value.startswith("${")):
            yield Span(*parameter.span("value"), name)
    for user in _URL_USER.finditer(text):
        if looks_random(user["value"]):
            yield Span(*user.span("value"), "login")
    for step in _STEP_OF_PATH.finditer(text):
        if _is_token_in_path(step["name"], step["value"]):
            yield Span(*step.span("value"))


def is_oauth_query_code(code: str, other_names: Collection[str]) -> bool:
    """Judge `code` in a query, where it is seldom anything but OAuth's or a coupon's."""
    if "state" in other_names and len(code) >= _SHORTEST_QUERY_CODE:
        return True
    if len(code) >= _SHORTEST_KEY and not (looks_plain(code) or code.isupper() or code.isdigit()):
        return True
    return is_oauth_code(code, other_names)


def _is_token_in_path(before: str, step: str) -> bool:
    """Judge a step of a path by the one before it, as in `/reset-password/4f9a…`."""
    words = spell_out(before)
    if not (is_secret_field(before) or _LINK_WITH_TOKEN.search(words)) or not looks_random(step):
        return False
    if words.endswith("s"):
        # A collection, such as `/tokens/`, is followed by an id, as long as a UUID at most.
        return len(step) > _LONGEST_ID or not (step.islower() or step.isdigit() or "_" in step)
    return True
