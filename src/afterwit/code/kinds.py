"""What a file is, going by its path."""

from __future__ import annotations

import re
from enum import Enum

from afterwit.config.workspace import NOTES_NAME


class Kind(Enum):
    SOURCE = "source"
    TEST = "test"
    DOCUMENT = "document"
    OTHER = "other"  # Examples, other people's code, data and settings.


_DATA = r"(?:json|ya?ml|toml|ini|cfg|conf|txt|xml|csv|properties|enc)"
_KEYS = re.compile(
    r"(?:^|/)(?:\.ssh|\.aws|\.gnupg|\.kube|\.docker(?=/config\.json))/"
    r"|\.(?:env|pem|key|p8|p12|pfx|pkcs12|ppk|jks|keystore|keytab|kdbx|gpg|pgp|ovpn|tfvars|tfstate|secrets?)"
    rf"(?:\.(?:bak|backup|old|orig|{_DATA}))?~?$"
    r"|(?:^|/)(?:\.env(?:rc)?(?:[._~-][^/]*)?|id_(?:rsa|dsa|ecdsa|ed25519)[^/]*|[._]netrc|\.npmrc|\.pypirc|\.pgpass"
    r"|\.my\.cnf|\.?htpasswd|\.dockercfg|\.s3cfg|\.boto|\.vault[_-](?:token|pass\w*)|\.dev\.vars|kubeconfig|auth\.json"
    rf"|(?:[^/]*[._-])?(?:credentials|secrets?)(?:(?:\.[^/]*)?\.{_DATA})?"
    r"|(?:service[_-]?account|client_secret)[^/]*\.json)$"
)
_GENERATED = re.compile(r"[.-]min\.(?:[cm]?js|css)$|\.(?:[cm]?js|css|ts)\.map$")
_TEST = re.compile(
    r"(?:^|[/_.-])(?:tests?|specs?|testdata|fixtures|e2e)(?:/|__/)|(?:^|/)(?:test_[^/]*|tests?\.\w+|conftest\.py)$"
    r"|(?:[_.-](?:tests?|spec)|[a-z]Tests?)\.\w+$"
)
_PROSE = re.compile(r"\.(?:mdx?|markdown|rst|txt|adoc|org|tex)$|(?:^|/)[A-Z-]{4,}$")
_ASIDE = re.compile(r"(?:^|/)(?:docs?|examples?|samples?|vendor|third_party|benchmarks?)/")
_SOURCE = re.compile(
    r"\.(?:py[ix]?|[cm]?[jt]sx?|vue|svelte|astro|go|rs|java|kts?|scala|groovy|clj[sc]?|[ch](?:pp|xx)?|cc|hh|cu|cs|fsx?"
    r"|vb|mm?|swift|dart|rb|php|p[lm]|lua|r|jl|exs?|erl|hs|mli?|elm|nim|zig|sol|(?:ba|z)?sh|fish|ps1|sql|proto|graphql"
    r"|tf|nix|el|lisp|scm|vim|f90|s?css|less)$",
    re.IGNORECASE,
)


def is_off_limits(path: str) -> bool:
    """Keys, generated bundles, and project notes, which only the memory may show because only it screens them."""
    path = path.lower()
    return bool(NOTES_NAME.lower() in path or _KEYS.search(path) or _GENERATED.search(path))


def is_prose(path: str) -> bool:
    return bool(_PROSE.search(path))


def kind_of(path: str) -> Kind:
    if _TEST.search(path):
        return Kind.TEST
    if is_prose(path):
        return Kind.DOCUMENT
    return Kind.SOURCE if _SOURCE.search(path) and not _ASIDE.search(path) else Kind.OTHER
