"""Tells a credential by its look: a format that its issuer has published, or randomness."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple


class Span(NamedTuple):
    """The place of a credential in a text."""

    start: int
    end: int
    name: str = "token"
    """What the text calls it."""


# The formats that detect-secrets lacks, or knows only in an older form.
_MORE_FORMATS = (
    r"eyJ[\w-]{8,400}+\.[\w-]{8}",  # JSON Web Token
    r"github_pat_\w{20}|gh[pousr]_\w{20}",
    r"AIza[\w-]{30}|ya29\.[\w-]{20}|GOCSPX-[\w-]{20}|[14]//?0[\w-]{40}",  # Google
    r"(?:hf|npm|gsk|r8|ntn|secret|sbp|whsec|lin_api|shp(?:at|ca|pa|ss))_[A-Za-z0-9]{24}",
    r"(?:dckr_pat|do[opr]_v1|lsv2_(?:pt|sk)|pcsk|sntry[su]|figd|glsa|glc|sb_secret)_[\w-]{20}",
    r"[sr]k_(?:live|test|prod)_[A-Za-z0-9]{10}",  # Stripe, and those who copy it
    r"sk[-_](?=[\w-]{0,60}[A-Z0-9])[\w-]{20}",  # OpenAI, Anthropic and many others
    r"(?:xai|pplx|tvly|nvapi|xapp|xox[a-z]|PMAK|NRAK|tskey|xkeysib)-[\w-]{20}",
    r"dapi[0-9a-f]{32}|ATATT3[\w-]{40}|hv[sb]\.[\w-]{24}|pat[A-Za-z0-9]{14}\.[0-9a-f]{40}",
    r"AGE-SECRET-KEY-1|bot\d{6,12}:[\w-]{30}",
    r"(?<=/)T[A-Z0-9]{4,}/B[A-Z0-9]{4,}/\w{16}",  # a webhook of Slack
    r"(?<=/webhooks/)\d{15,}/[\w-]{40}",  # a webhook of Discord
)
SHORTEST_TOKEN = 18
_LONG_WORD = re.compile(rf"[\w.+/=:-]{{{SHORTEST_TOKEN},}}", re.ASCII)
"""Only such a word may hold a token."""
_REST_OF_TOKEN = re.compile(r"(?:[\w+~-]|\.(?=[\w-]))*=*", re.ASCII)

_RANDOM = re.compile(
    r"""
    (?=[a-z]{0,40}\d) (?=\d{0,40}[a-z]) [a-z\d]{12}  # letters mixed with digits
    | (?-i:(?:[a-z]{1,3}[A-Z]{1,3}){4})              # cases that alternate
    | [a-z]{24} | \d{12}
    | ^[\da-f]{8}(-[\da-f]{4}){3}                    # a UUID
    """,
    re.IGNORECASE | re.VERBOSE,
)
_SEPARATOR = re.compile(r"[-_.,:/ ]")
_PLAIN_WORD = re.compile(r"[A-Z]?[a-z]{1,14}(?:[A-Z][a-z]{2,14})*|[A-Z]{1,10}|v?\d{1,5}|")


def find_tokens(text: str) -> Iterator[Span]:
    """Find the credentials that have a published format."""
    for word in _LONG_WORD.finditer(text):
        position = word.start()
        while True:
            found = _compile_formats().search(text, position, word.end())
            if found is None:
                break
            # A rule may match only the start of a token, whose length its issuer has changed.
            rest = _REST_OF_TOKEN.match(text, found.end())
            assert rest is not None
            position = rest.end()
            yield Span(found.start(), position)


def looks_random(text: str) -> bool:
    """Tell whether a program made this text up. An ordinary id often looks so too."""
    return bool(_RANDOM.search(text))


def looks_plain(text: str) -> bool:
    """Tell whether a text is made of words and small numbers, as `us-east-1` is."""
    return all(_PLAIN_WORD.fullmatch(word) for word in _SEPARATOR.split(text))


@cache
def _compile_formats() -> re.Pattern[str]:
    """Join the rules of detect-secrets and our own. Loading that library takes a while."""
    from detect_secrets.plugins import (
        aws,
        azure_storage_key,
        discord,
        github_token,
        gitlab_token,
        mailchimp,
        pypi_token,
        sendgrid,
        square_oauth,
        stripe,
        telegram_token,
    )

    # Its other rules match ordinary ids too, need the text around a token, or take too long.
    detectors = (
        aws.AWSKeyDetector(),
        azure_storage_key.AzureStorageKeyDetector(),
        discord.DiscordBotTokenDetector(),
        github_token.GitHubTokenDetector(),
        gitlab_token.GitLabTokenDetector(),
        mailchimp.MailchimpDetector(),
        pypi_token.PypiTokenDetector(),
        sendgrid.SendGridDetector(),
        square_oauth.SquareOAuthDetector(),
        stripe.StripeDetector(),
        telegram_token.TelegramBotTokenDetector(),
    )
    theirs = [rule.pattern for detector in detectors for rule in detector.denylist]
    either = "|".join([*theirs, *_MORE_FORMATS])
    # A token starts a word. In the middle of Base64, a prefix turns up by chance.
    return re.compile(rf"(?<![A-Za-z0-9+])(?:{either})", re.ASCII)
