"""Tells from a name whether the value beside it is a credential.

One vocabulary serves three tests. They differ in how much doubt they allow, since `key` names an
ordinary field in data, but rarely anything ordinary on a command line.
"""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LONGEST_NAME = 100

# The patterns below read a name as lower-case words that are joined by underscores.
_KINDS_OF_KEY = (
    "access|account|admin|api|app|application|auth|client|consumer|deploy|encryption|license"
    "|master|private|secret|session|shared|signing|subscription"
)
_CREDENTIAL = re.compile(
    r"(?:passw(?:or)?d|passphrase|passcode|pwd|secret|credential|authorization|cookie|bearer|jwt"
    rf"|token|assertion|code_verifier|(?:{_KINDS_OF_KEY})_?key"
    r"|(?:auth|authorization|device|recovery)_?code|(?:\b|_)(?:otp|totp|pw|creds)|_pat)s?$"
    r"|(?:\b|_)pass$|^auth$"
)
_SAME_THING_AGAIN = re.compile(r"_(?:base|confirm|confirmation|pem|plain|raw|string|value)$")
# These tokens say where a list or a job has got to, and grant nothing.
_BOOKMARK = re.compile(
    r"(?:cancel|cancellation|continuation|cursor|delta|idempotency|next|page|pagination|paging"
    r"|prev|previous|progress|resume|resumption|skip|sync)_?token$"
)
_CREDENTIAL_PARAMETER = re.compile(
    r"(?:\b|_)(?:auth|csrf|key|pat|pin|session|sig|signature|sid|xsrf)(?:_?id)?$|sessid$"
)
_ORDINARY_KEY = re.compile(
    r"(?:cache|foreign|group|idempotency|issue|object|partition|primary|project|public|range|row"
    r"|sort)_key$|[a-z]_sid$"
)
# These words make a name that of an option, as in `--token-file`, `--no-auth` and `MAX_TOKENS`.
_OPTION_WORDS = {"dir", "file", "max", "method", "mode", "no", "path", "timeout", "type", "url"}
_DESCRIPTIVE = re.compile(r"(?:\b|_)(?:at|description|ids?|kind|label|name|scopes?|status|type)$")

_SINGULAR_OR_PLURAL_KEY = re.compile(r"keys?$")


@lru_cache(maxsize=4096)
def spell_out(name: str) -> str:
    """Write `X-API-Key` and `xApiKey2` alike, as `x_api_key`."""
    words = _WORD.findall(name[-_LONGEST_NAME:])
    return "_".join(words).lower()


@lru_cache(maxsize=4096)
def is_secret_field(name: str) -> bool:
    """Judge the name of a member of an object, such as `password` or `accessToken`."""
    words = _SAME_THING_AGAIN.sub("", spell_out(name))
    return bool(_CREDENTIAL.search(words)) and not _BOOKMARK.search(words)


@lru_cache(maxsize=4096)
def is_secret_parameter(name: str) -> bool:
    """Judge the name of a header or query parameter. There `key` and `sig` are secret too."""
    if is_secret_field(name):
        return True
    words = spell_out(name)
    return bool(_CREDENTIAL_PARAMETER.search(words)) and not _ORDINARY_KEY.search(words)


def is_secret_setting(name: str) -> bool:
    """Judge the name of an option or an environment variable, by any one of its words."""
    words = spell_out(name).split("_")
    if words[0] in ("no", "max"):
        return False
    if is_secret_field(name):
        return True
    if not _OPTION_WORDS.isdisjoint(words):
        return False
    return any(is_secret_parameter(word) or _SINGULAR_OR_PLURAL_KEY.search(word) for word in words)


def is_token(name: str) -> bool:
    """Tell whether a name ends in `token`, which may also mean a word of text or a count."""
    return spell_out(name).endswith(("token", "tokens"))


def is_descriptive(name: str) -> bool:
    """Tell whether a member only describes the credential that it belongs to, as `id` does."""
    return bool(_DESCRIPTIVE.search(spell_out(name))) and not is_secret_parameter(name)
