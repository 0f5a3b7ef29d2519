"""What a file is, going by its path."""

from __future__ import annotations

import re
from enum import Enum

from afterwit.code import notebooks
from afterwit.config.workspace import NOTES_NAME
from afterwit.syntax import languages
from afterwit.syntax.languages import Language


class Kind(Enum):
    SOURCE = "source"
    TEST = "test"
    DOCUMENT = "document"
    OTHER = "other"  # Examples, other people's code, data and settings.


_DATA_SUFFIX = r"(?:json|ya?ml|toml|ini|cfg|conf|txt|xml|csv|properties|enc)"
_CREDENTIALS = re.compile(
    # By folder.
    r"(?:^|/)(?:\.ssh|\.aws|\.gnupg|\.kube|\.docker(?=/config\.json))/"
    # By suffix, backups included.
    r"|\.(?:env|pem|key|p8|p12|pfx|pkcs12|ppk|jks|keystore|keytab|kdbx|gpg|pgp|ovpn"
    r"|tfvars|tfstate|secrets?)"
    rf"(?:\.(?:bak|backup|old|orig|{_DATA_SUFFIX}))?~?$"
    # By name.
    r"|(?:^|/)(?:\.env(?:rc)?(?:[._~-][^/]*)?|id_(?:rsa|dsa|ecdsa|ed25519)[^/]*"
    r"|[._]netrc|\.npmrc|\.pypirc|\.pgpass|\.my\.cnf|\.?htpasswd|\.dockercfg|\.s3cfg|\.boto"
    r"|\.vault[_-](?:token|pass\w*)|\.dev\.vars|kubeconfig|auth\.json"
    rf"|(?:[^/]*[._-])?(?:credentials|secrets?)(?:(?:\.[^/]*)?\.{_DATA_SUFFIX})?"
    r"|(?:service[_-]?account|client_secret)[^/]*\.json)$"
)
_DEFINES_NO_NAMES = re.compile(r"\.(?:jsonc?|ya?ml|s?css|less)$")
_GENERATED = re.compile(r"[.-]min\.(?:[cm]?js|css)$|\.(?:[cm]?js|css|ts)\.map$")
_TEST = re.compile(
    r"(?:^|[/_.-])(?:tests?|specs?|testdata|fixtures|e2e)(?:/|__/)"
    r"|(?:^|/)(?:test_[^/]*|tests?\.\w+|conftest\.py)$"
    r"|(?:[_.-](?:tests?|spec)|[a-z]Tests?)\.\w+$"
)
_PROSE = re.compile(r"\.(?:mdx?|markdown|rst|txt|adoc|org|tex)$|(?:^|/)[A-Z-]{4,}$")
_SECONDARY_FOLDER = re.compile(
    r"(?:^|/)(?:docs?|examples?|samples?|demos?|tutorials?|vendor|third_party|benchmarks?)/"
)
_SOURCE = re.compile(
    r"\.(?:py[ix]?|ipynb|[cm]?[jt]sx?|vue|svelte|astro|go|rs|java|kts?|scala|groovy|clj[sc]?"
    r"|[ch](?:pp|xx)?|cc|hh|cu|cs|fsx?|vb|mm?|swift|dart|rb|php|p[lm]|lua|r|jl|exs?|erl|hs|mli?"
    r"|elm|nim|zig|sol|(?:ba|z)?sh|fish|ps1|sql|proto|graphql|tf|nix|el|lisp|scm|vim|f90|s?css"
    r"|less)$",
    re.IGNORECASE,
)


def is_off_limits(path: str) -> bool:
    """Return whether a file is never indexed: credentials, generated bundles and project notes.

    Only the memory may show notes, because only it screens them.
    """
    path = path.lower()
    return bool(NOTES_NAME.lower() in path or _CREDENTIALS.search(path) or _GENERATED.search(path))


def is_prose(path: str) -> bool:
    return bool(_PROSE.search(path))


def language_of(path: str, text: str) -> Language | None:
    """Return the language in which a file defines names, or None for prose and data."""
    if path.endswith(notebooks.SUFFIX):
        return languages.language_of(".py", "")
    if _DEFINES_NO_NAMES.search(path):
        return None
    language = languages.language_of(path, text)
    if not language and _SOURCE.search(path):
        return languages.language_of(".c", "")  # Its keywords are those of most languages.
    return language


def kind_of(path: str) -> Kind:
    if _TEST.search(path):
        return Kind.TEST
    if is_prose(path):
        return Kind.DOCUMENT
    if _SOURCE.search(path) and not _SECONDARY_FOLDER.search(path):
        return Kind.SOURCE
    return Kind.OTHER
