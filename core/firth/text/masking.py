"""Masking of URLs and e-mail addresses, which a model must not learn."""

import regex

from firth.text.segmentation import UNSPACED

PLACEHOLDERS = ("<url>", "<email>", "<card>", "<phone>", "<ssn>", "<iban>")

# A fixed list, since a stored model's tokens must not follow the registry. Domains that are more
# often file extensions or units, such as py, md, sh and kg, count only before a query string.
_TOP_LEVEL_DOMAINS = (
    "com|org|net|gov|edu|mil|int|info|biz|app|dev|xyz|site|online|shop|store|blog|cloud|link|page"
    "|tech|news|club|live|a[eirtu]|b[degry]|c[achlnoz]|d[ek]|e[egsu]|f[imr]|g[dglry]|h[kru]"
    "|i[delnorst]|jp|k[erz]|l[iktuvy]|m[aexy]|n[gloz]|p[ehklt]|r[osu]|s[aegik]|t[hortvw]|u[aks]"
    "|v[en]|ws|za"
)
_FILE_EXTENSIONS = "png|jpe?g|gif|svg|webp|avif|ico|pdf|js|css|json|txt|html?|service"
_WORD = rf"[\w--[{UNSPACED}]]"
_LABEL = rf"[{_WORD}\-]{{1,63}}+"
_ADDRESS = regex.compile(
    rf"""(?<![{_WORD}--_])(?:
      (?P<url>
        (?: [a-z][a-z0-9+]{{1,15}}:// | www\.(?=\w)
          | (?!(?:asp|vb|ado)\.net/)(?:{_LABEL}\.){{1,6}}
            (?: (?:{_TOP_LEVEL_DOMAINS})(?::\d{{2,5}})?/
              | [a-z]{{2,24}}(?::\d{{2,5}})?(?:/[\w/.\-]{{0,200}}+)?\?[\w\-]+= )
          | (?:localhost|\d{{1,3}}(?:\.\d{{1,3}}){{3}})(?::\d{{2,5}})?/(?=[a-z])
        )[^\s{UNSPACED}]*
      )
    | (?P<email>
        [{_WORD}.%+'\-]{{1,64}}+@(?!v?\d+\.\d)                  # not react@18.2.0
        (?:{_LABEL}\.){{1,8}}(?!(?:{_FILE_EXTENSIONS})\b)       # not logo@2x.png
        (?=\p{{L}}{{2}}){_LABEL}
      )
    )""",
    regex.V1 | regex.VERBOSE | regex.IGNORECASE,
)


def _may_have_address(text: str) -> bool:
    return "/" in text or "@" in text or "=" in text or "ww." in text or "WW." in text


def mask_addresses(text: str) -> str:
    """Replace each URL with `<url>` and each e-mail address with `<email>`."""
    if not _may_have_address(text):
        return text
    return " ".join(
        _ADDRESS.sub(lambda match: f" <{match.lastgroup}> ", chunk)
        if _may_have_address(chunk)
        else chunk
        for chunk in text.split(" ")
    )
