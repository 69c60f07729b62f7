import json
import time

import pytest

from stipula.secrets.masking import Masker
from stipula.secrets.settings import find_credentials_in_settings
from stipula.secrets.texts import may_hold_credentials

# Tokens are put together here, so that no scanner takes this file for a leak.
TAIL = "q7Zp2Lw9Xc4Vb8NmR3tY6uK1oA5sD0fG2hJ4"
WORD = "hunter2pass"
UUID = "0b9c1f1e-aaaa-4bbb-8ccc-ddddeeeeffff"
PEM = "-----BEGIN {0} KEY-----\n" + TAIL + "\n" + TAIL + "\n-----END {0} KEY-----"
PREFIXES = (
    "github_pat_11 ghp_ AIzaSy hf_ npm_ rk_live_ sk_test_ sk-ant-api03- glpat- xoxb-12- ya29."
)
TOKENS = [
    *(prefix + TAIL for prefix in PREFIXES.split()),
    "AKIA" + "Q7ZP2LW9XC4VB8NM",
    f"SG.{TAIL[:22]}.{TAIL}abcdefg",
    f"pypi-AgEIcHlwaS5vcmc{TAIL * 2}",
    f"123456789:{TAIL[:35]}",
    f"eyJ{TAIL}.{TAIL}.{TAIL}",
]


def leaks(value):
    assert may_hold_credentials(json.dumps(value))
    text = json.dumps(Masker().mask(value)).lower()
    return any(piece in text for piece in ("q7zp2lw9", "xc4vb8nm", "hunter2", "battery"))


@pytest.mark.parametrize("token", TOKENS)
def test_a_token_is_known_by_its_format_wherever_it_stands(token, tmp_path):
    places = [f"use {token}.", f"GET /v1/{token}/me", f"x={token}&y=1", {token: 1}, [[token]]]
    assert not any(map(leaks, [*places, f"first\n{token}"]))
    assert Masker().mask(f"use {token} now") == "use <masked> now"
    assert token in find_credentials_in_settings(tmp_path, ["server", token])


@pytest.mark.parametrize(
    "value",
    [
        f'API_KEY="{WORD}"',
        f"export GITHUB_PAT='{WORD}'",
        f"DB_PASS={WORD}\nPORT=1",
        f"aws_secret_access_key = {TAIL}",
        f"user: me\npassword: {WORD}\n",
        "db:\r\n  password: correct horse battery\r\n",
        f"Log in with password: {WORD} and go on",
        f"Your password is {WORD}.",
        f"{{'client_secret': '{WORD}'}}",
        f'got {{\\"accessToken\\":\\"{WORD}\\"}}',
        f'os.environ["API_TOKEN"] = "{WORD}"',
        f"**Password:** {WORD}",
        "PASSWORD=battery",
        "password: battery",
        f"Server=db;Pwd={WORD};",
        f"Cookie: a=1; b={WORD}",
        f"Authorization: Token {WORD}",
        f"run --password {WORD}",
        f"curl -s -u me:{WORD} https://a.example",
        f"postgres://me:p@{WORD}@db/x",
        f"https://{TAIL}@git.example/x.git",
        f"- name: DB_PASSWORD\n  value: {WORD}",
        PEM.format("RSA PRIVATE"),
        PEM.format("OPENSSH PRIVATE")[:-40],
        f"GET /bot123456789:{TAIL}/getMe",
        f"POST /services/T0000000/B0000000/{TAIL}",
        f"POST /api/webhooks/123456789012345678/{TAIL}{TAIL}",
        f"GET /reset-password/{TAIL}",
        f"GET /v1/token/{TAIL.lower()}/items",
        f"GET /tokens/{TAIL}",
        f"POST /webhook/{TAIL.lower()}",
        f"GET /callback?code={WORD}",
        {"type": "bearer", "value": WORD},
        f"https://a.example/cb?code={WORD}&state=x",
        f"https://a.example/cb?code={TAIL}",
        f"https://a.example/f?X-Amz-Signature={WORD}",
        {"code": WORD, "grant_type": "authorization_code"},
        {"code": TAIL},
        {"tokens": [WORD]},
        {"tokens": {"github": WORD}},
        {"token": {"value": WORD}},
        {"apiKeys": [{"key": WORD}]},
        {"passcode": WORD, "GITHUB_PAT": WORD, "SecretString": WORD},
        [{"name": "Authorization", "value": WORD}, {"key": "STRIPE_KEY", "value": WORD}],
        [["X-Api-Key", WORD]],
        json.dumps([{"value": WORD, "name": "password"}, {"tokens": [WORD]}], indent=1),
    ],
)
def test_a_credential_is_known_by_what_stands_beside_it(value):
    assert not leaks(value)


@pytest.mark.parametrize(
    "value",
    [
        {"id": UUID, "commit": "0a1b2c3d4e5f60718293a4b5c6d7e8f901234567", "doc": TAIL},
        {"sid": "AC" + "0123456789abcdef" * 2, "customer": "cus_NffrFeUfNV2Hib", "key": "PROJ-12"},
        {"code": "US", "state": "CA", "error": {"code": "RESOURCE_NOT_FOUND_2"}},
        {"code": "print(sorted(words, key=len))"},
        {"pageToken": TAIL, "next_token": TAIL, "nextCursor": TAIL, "token_id": TAIL},
        {"max_tokens": 5, "usage": {"tokens": {"input": 12345}}, "tokens": ["Hello", " world"]},
        {"token": {"id": TAIL, "kind": "word", "expires_at": "2026-01-01"}},
        {"required": ["password", "email"], "rows": [{"name": "colour", "value": TAIL}]},
        f"GET /users/{UUID}/tokens/{UUID}?sort_key=created&page_token={TAIL}",
        f"GET /documents/{TAIL}/secrets/database",
        "GET /oauth/token/introspect",
        f"GET /webhooks/{UUID}?code=SAVE2024",
        "Unexpected token: name. Used tokens: 1234",
        "def login(password: str, token=None):\n    secret = read_secret()",
        "def get(\n    auth: AuthTypes | None,\n):\n    send(api_key=api_key, secret=self.value)",
        'API_KEY="${API_KEY}"',
        "Basic usage of the bearer scheme, see /usr/share/doc/sk-learn-examples-and-tutorials",
        PEM.format("PUBLIC"),
        '{ "spaced" :  true }',
    ],
)
def test_ordinary_data_survives(value):
    assert Masker().mask(value) == value


def test_what_was_taken_can_be_hidden_where_it_is_repeated():
    masker = Masker()
    masker.mask({"headers": {"Authorization": f"Bearer {WORD}"}})
    assert masker.echoes().hide(f"unknown key {WORD}") == "unknown key <masked>"


@pytest.mark.parametrize("name", ["openapi3.json", "swagger2-v1beta3.yaml", "v1beta2/api.json"])
def test_the_name_of_a_document_is_no_key(tmp_path, name):
    url = f"https://api.example.com/{name}"
    assert find_credentials_in_settings(tmp_path, ["server", name, url], url=url) == []


@pytest.mark.parametrize(
    "unit", ["a", "a1", "token=", "password:", 'key="', "://a:", "/token", "eyJa-", "<key>", "sk-"]
)
def test_the_work_grows_no_faster_than_the_text(unit):
    def seconds(count):
        start = time.process_time()
        Masker().mask("secret " + unit * count)
        return time.process_time() - start

    seconds(100)
    assert seconds(16_000) < 40 * seconds(2_000) + 0.05
