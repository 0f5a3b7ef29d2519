"""What secrets look like: a provider's own format, or what stands before the value.

A pattern is tried only if one of its cues is in the text. One that repeats without a bound either starts at the edge of
a word or cannot fail after the repeat, which keeps matching linear.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from afterwit.screen import values


class Shape(NamedTuple):
    """The secret is the last group of `pattern` that matched, or all of it, provided that it is `plausible`."""

    kind: str
    cues: str
    pattern: str
    plausible: Callable[[str], bool]


def _provider(
    kind: str, cues: str, pattern: str, plausible: Callable[[str], bool] = values.is_token
) -> Shape:
    return Shape(kind, cues, rf"(?<![A-Za-z0-9])(?:{pattern})", plausible)


_VALUE = (
    r"""(?:"([^"\n]{1,300})"|'([^'\n]{1,300})'|`([^`\n]{1,300})`|([^\s"'`]{0,300}[^\s"'`,;.)]))"""
)
_QUOTED = r"""(?:"([^"\n]{1,300})"|'([^'\n]{1,300})')"""
_KEY_VALUE = r"""["'`*]{0,3}([\w+/=.~-]{11,}[\w+/=])"""
_PASSWORD = (
    r"(?i:pass(?:word|wd|phrase|code|wort)|(?<![a-z])(?:pwd?|(?<=[_.-])pass)|kennwort|mot de passe|contraseña|senha"
    r"|пароль|密码|パスワード)"
)
_PASSWORD_CUES = "pass pw kennwort contraseña senha пароль 密码 パスワード"
_KEY = (
    r"(?i:secret(?:[_-]?key[_-]?base)?|token|(?:api|access|secret|private|account|auth|signing|encryption|license"
    r"|master|client|app|session)[ _-]?key|credentials?|(?<=_)key|(?<![a-z])auth)"
)
_KEY_CUES = "secret token key credential auth"
_IS = r"""["'`*]{0,3}[ \t]{0,8}(?::=|=>|[:=：])[ \t*]{0,8}"""

SHAPES = (
    Shape(
        "private-key",
        "private",
        r"-{4,5} ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}(?:\s|\\[rn]){0,20}"
        r"(?=[A-Za-z0-9+/]{16}|Proc-Type|Version|Comment)(?s:.*?)(?:-{4,5} ?END [A-Z0-9 ]{0,40}-{4,5}|\Z)",
        lambda _: True,
    ),
    _provider(
        "private-key",
        "mii b3blbnnzac1r mhccaqee mc4caqaw",
        r"(?:MII[A-Za-z0-9+/]{3}IBA[AD]|b3BlbnNzaC1rZXktdjE|MHcCAQEE|MC4CAQAw)[A-Za-z0-9+/=]{30,}",
    ),
    _provider("private-key", "age-secret-key", r"AGE-SECRET-KEY-1[A-Z0-9]{40,}"),
    Shape("jwt", "eyj", r"(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*", values.is_token),
    _provider("aws-key", "akia asia abia acca", r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16,}"),
    _provider(
        "github-token",
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
        r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{30,}",
    ),
    _provider(
        "gitlab-token",
        "glpat- glrt- gldt- glptt- glcbt-",
        r"gl(?:pat|rt|dt|ptt|cbt)-[\w.-]{19,}[\w-]",
    ),
    _provider("anthropic-key", "sk-ant-", r"sk-ant-[\w-]{20,}", values.has_random_tail),
    _provider("openai-key", "sk-", r"sk-[\w-]{20,}", values.has_random_tail),
    _provider(
        "stripe-key",
        "k_live_ k_test_ k_prod_ whsec_",
        r"[sr]k_(?:live|test|prod)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/=]{20,}",
    ),
    _provider(
        "slack-token", "xox xapp-", r"(?:xox[a-z]|xapp)-(?=[A-Za-z-]{0,20}\d)[A-Za-z0-9-]{16,}"
    ),
    _provider(
        "google-key",
        "aiza ya29. gocspx- 1//0",
        r"AIza[\w-]{30,}|ya29\.[\w.-]{20,}[\w-]|GOCSPX-[\w-]{20,}|1//0[\w-]{40,}",
    ),
    _provider("npm-token", "npm_", r"npm_[A-Za-z0-9]{30,}"),
    _provider("pypi-token", "pypi-ag", r"pypi-Ag[\w-]{30,}"),
    _provider("huggingface-token", "hf_", r"hf_[A-Za-z0-9]{30,}"),
    _provider("sendgrid-key", "sg.", r"SG\.[\w-]{16,64}\.[\w-]{16,}"),
    _provider("twilio-key", "sk", r"SK[0-9a-f]{32}\b"),
    _provider("mail-key", "key- -us", r"key-[0-9a-z]{32}\b|[0-9a-f]{32}-us\d\d?\b"),
    _provider("vault-token", "hvs. hvb.", r"hv[sb]\.[\w-]{24,}"),
    _provider("telegram-token", ":aa", r"(?:bot)?\d{8,10}:AA[\w-]{30,}"),
    Shape(
        "discord-token", ".", r"(?<![\w-])[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}", values.is_random
    ),
    _provider(
        "service-token",
        "_v1_ shp sq0 dapi dckr_pat_ lin_api_ ntn_ secret_ gsk_ xai- pplx- r8_ sbp_ sb_secret_ glsa_ glc_ sntry pmak- "
        "nrak- dp.st. dp.pt. pul- rubygems_ atatt figd_ tskey- pscale_ nfp_ ops_ey fo1_ cio .atlasv1. lsv2_ nvapi-",
        r"(?:do[opr]_v1_|shp(?:at|ca|pa|ss)_|sq0(?:atp|csp)-|dapi(?=[0-9a-f]{32})|dckr_pat_|lin_api_|ntn_|gsk_|xai-"
        r"|pplx-|r8_|sbp_"
        r"|secret_(?=[A-Za-z0-9]{40})|sb_secret_|glsa_|glc_|sntry[su]_|PMAK-|NRAK-|dp\.[sp]t\.|pul-|rubygems_|ATATT"
        r"|figd_|tskey-|pscale_"
        r"|nfp_|ops_ey|fo1_|cio(?=[A-Za-z0-9]{32})|[A-Za-z0-9]{14}\.atlasv1\.|lsv2_|nvapi-)[\w=-]{20,}",
        values.has_random_tail,
    ),
    Shape(
        "webhook-url",
        "hooks.slack.com /api/webhooks/ webhook.office.com",
        r"(?:hooks\.slack\.com/\w{1,20}|discord(?:app)?\.com/api/webhooks|webhook\.office\.com/\w{1,20})/"
        r"([\w/@-]{20,})",
        values.is_token,
    ),
    Shape(
        "url-password",
        "://",
        r"://[^\s/:]{0,200}:(?!\d{1,5}(?:[/?#]|\s))((?:(?!://)\S){1,300})@(?=[\w\[$<{])",
        values.is_url_password,
    ),
    Shape("url-password", "://", r"://([\w-]{16,300}):?@", values.is_random),
    Shape("url-password", "@tcp(", r"\w:([^\s:]{1,100})@tcp\(", values.is_literal),
    Shape(
        "url-token",
        "sig key= code=",
        r"(?i:[?&](?:sig|signature|x-amz-signature|key|code))=([\w%+/=.-]{16,})",
        values.is_random,
    ),
    Shape(
        "auth-header",
        "authorization",
        r"(?i:authorization)" + _IS + r"""["']?(?:[A-Za-z-]{3,12} )?([\w+/=.~:-]{7,}[\w+/=])""",
        values.is_key,
    ),
    Shape("auth-header", "bearer basic", r"\b(?i:bearer|basic) +" + _KEY_VALUE, values.is_random),
    Shape(
        "cookie",
        "cookie sess",
        r"(?i:cookie: ?[\w.-]{1,40}|sess(?:ion)?_?id)=([\w%+/=.-]{16,})",
        values.is_random,
    ),
    Shape(
        "password",
        "curl",
        r"""curl\b.{0,200}? (?:-u ?|--user[ =])["']?[^\s:]{1,100}:([^\s"'`]{1,300})""",
        values.is_literal,
    ),
    Shape(
        "password", "mysql mariadb", r"(?:mysql|mariadb).{0,200}? -p" + _VALUE, values.is_literal
    ),
    Shape(
        "password",
        "sshpass redis-cli login mongo",
        r"(?:sshpass -p|redis-cli.{0,100}? -a|(?:docker login|mongo).{0,100}? -p) ?" + _VALUE,
        values.is_literal,
    ),
    Shape(
        "password",
        "identified with",
        r"(?i:identified by|with (?:encrypted )?password) " + _QUOTED,
        values.is_literal,
    ),
    Shape(
        "password",
        _PASSWORD_CUES,
        _PASSWORD + r"(?:[_-]\w{1,12})?" + _IS + _QUOTED,
        values.is_literal,
    ),
    Shape("password", _PASSWORD_CUES, _PASSWORD + "=" + _VALUE, values.is_literal),
    Shape(
        "password",
        _PASSWORD_CUES,
        _PASSWORD + r"(?:[_-]\w{1,12})?" + _IS + _VALUE,
        values.is_password,
    ),
    Shape(
        "password",
        _PASSWORD_CUES,
        _PASSWORD + r"(?: ?[是为は] ?|[ >]+)" + _VALUE,
        values.is_password,
    ),
    Shape(
        "password",
        _PASSWORD_CUES,
        _PASSWORD
        + r"(?: (?:for|of|to|on|at|in)(?: \S{1,60}){1,6}?)?"
        + r"(?: (?:is|was|ist|est|es|to|as|[-–—→])(?: (?:now|still|set to))?:?|:) +"
        + _VALUE,
        values.is_password,
    ),
    Shape(
        "password",
        "pass",
        r"(?i:pass(?:word|phrase))(?: (?:for|of|to|on)(?: \S{1,60}){1,6}?)? is:? " + _QUOTED,
        values.is_literal,
    ),
    Shape(
        "password",
        "pass",
        r"(?i:pass(?:word|phrase))(?: is:?|:) ([a-z]{3,12}(?:-[a-z]{3,12}){3,})\b",
        values.is_literal,
    ),
    Shape(
        "password",
        "login log credentials creds sign",
        r"(?i:log ?in|sign in|credentials|creds)(?: \w{1,20}){0,4}:? [\w.@-]{2,60}(?: / |[/:])"
        + _VALUE,
        values.is_login_password,
    ),
    Shape(
        "api-key",
        _KEY_CUES,
        _KEY
        + r"(?:[_-](?:\d|prod|live|value|secret)\w{0,10})?"
        + _IS
        + r"""["'`]?([^\s"'`&]{7,}[^\s"'`&,;.)])""",
        values.is_key,
    ),
    Shape(
        "api-key",
        _KEY_CUES + " pat",
        rf"(?:{_KEY}|\bPAT|(?i:(?<!public )(?<!primary )(?<!cache )(?<!idempotency )(?<!gpg )(?<!host )\bkey(?= is)))"
        r"(?:(?: (?:for|of|to|on)(?: \S{1,60}){1,6}?)?(?: (?:is|was|to)(?: (?:now|set to))?:?|:))?[ >]+"
        + _KEY_VALUE,
        values.is_long_and_random,
    ),
)
