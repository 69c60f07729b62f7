"""Makes the digest that is stored in place of a key or a token."""

import hashlib


def sha256_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
