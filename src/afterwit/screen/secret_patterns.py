"""What secrets look like: a provider's own format, or what stands before the value.

A pattern that repeats without a bound either starts at the edge of a word or cannot fail after the
repeat, which keeps matching linear. The more exact patterns come first, since the first to find a
secret gives its kind.

`tests/screen/test_each_rule.py` has examples under the `name` of each pattern.
"""

from collections.abc import Callable
from typing import NamedTuple

from afterwit.screen import values


class SecretPattern(NamedTuple):
    """One way to find a secret.

    It is tried only if the lower-case text contains one of the space-separated `cues`. The secret
    is the last group of `pattern` that matched, or else the whole match, if `is_plausible` agrees.
    """

    name: str
    kind: str
    cues: str
    pattern: str
    is_plausible: Callable[[str], bool]


def _provider_token(
    name: str,
    kind: str,
    cues: str,
    pattern: str,
    is_plausible: Callable[[str], bool] = values.is_token,
) -> SecretPattern:
    """Return the pattern for a token in a provider's own format, which must start a word."""
    return SecretPattern(name, kind, cues, rf"(?<![A-Za-z0-9])(?:{pattern})", is_plausible)


# A value in any quotes, or a bare one without the punctuation that follows it.
_VALUE = (
    r"""(?:"([^"\n]{1,300})"|'([^'\n]{1,300})'|`([^`\n]{1,300})`|([^\s"'`]{0,300}[^\s"'`,;.)]))"""
)
_QUOTED_VALUE = r"""(?:"([^"\n]{1,300})"|'([^'\n]{1,300})')"""
_KEY_VALUE = r"""["'`*]{0,3}([\w+/=.~-]{11,}[\w+/=])"""
# Each label looks ahead for its first two letters, which rules most places out several times as
# fast. A new word needs its letters there too.
_PASSWORD_LABEL = (
    r"(?i:(?=[pkmcsп密パ][aweoа码ス])"
    r"(?:pass(?:word|wd|phrase|code|wort)|(?<![a-z])(?:pwd?|(?<=[_.-])pass)|kennwort|mot de passe"
    r"|contraseña|senha|пароль|密码|パスワード))"
)
_PASSWORD_CUES = "pass pw kennwort contraseña senha пароль 密码 パスワード"
_START_OF_A_KEY_LABEL = r"(?i:(?=[stapelmck][eopcruinal]))"
_KEY_LABEL = _START_OF_A_KEY_LABEL + (
    r"(?i:secret(?:[_-]?key[_-]?base)?|token|(?:api|access|secret|private|account|auth|signing"
    r"|encryption|license|master|client|app|session)[ _-]?key|credentials?|(?<=_)key"
    r"|(?<![a-z])auth)"
)
_KEY_CUES = "secret token key credential auth"
_ASSIGNMENT = r"""["'`*]{0,3}[ \t]{0,8}(?::=|=>|[:=：])[ \t*]{0,8}"""
# In source code: the end of a subscript or a type, an assignment, and a string's prefix.
_ASSIGNMENT_IN_CODE = (
    r"""(?:["']\]|[?!]?: ?[\w&*.<>\[\]|?' ]{1,40}?| [\w*\[\]]{1,20}|\[\d{0,4}\])?"""
    r"[ \t]{0,8}:?=[ \t]{0,8}[bru@]{0,2}"
)
# A string that a name gets through a call, as a pair's second half, or as a lookup's default.
_HANDED_OVER = (
    rf"(?:(?:{_ASSIGNMENT_IN_CODE}(?:new )?[\w:.\[\]]{{0,40}})?"
    r"""\((?:["'][^"'\n]{1,60}["'], ?)?"""
    r"""|["'], ?(?:default=)?|["']?[)\]]? (?:\|\||\?\?|or) )[bru@]{0,2}"""
)
_UNSPACED_STRING = r"""(?:"([^"\s]{1,300})"|'([^'\s]{1,300})')"""

SECRET_PATTERNS = (
    # Formats that show by themselves that they are secrets
    SecretPattern(
        name="pem-private-key",
        kind="private-key",
        cues="private",
        pattern=(
            r"-{4,5} ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}(?:\s|\\[rn]){0,20}"
            r"(?=[A-Za-z0-9+/]{16}|Proc-Type|Version|Comment)(?s:.*?)"
            r"(?:-{4,5} ?END [A-Z0-9 ]{0,40}-{4,5}|\Z)"
        ),
        is_plausible=lambda _: True,
    ),
    _provider_token(
        name="bare-private-key",
        kind="private-key",
        cues="mii b3blbnnzac1r mhccaqee mc4caqaw",
        pattern=(
            r"(?:MII[A-Za-z0-9+/]{3}IBA[AD]|b3BlbnNzaC1rZXktdjE|MHcCAQEE"
            r"|MC4CAQAw)[A-Za-z0-9+/=]{30,}"
        ),
    ),
    _provider_token(
        name="age-key",
        kind="private-key",
        cues="age-secret-key",
        pattern=r"AGE-SECRET-KEY-1[A-Z0-9]{40,}",
    ),
    SecretPattern(
        name="jwt",
        kind="jwt",
        cues="eyj",
        pattern=r"(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
        is_plausible=values.is_token,
    ),
    _provider_token(
        name="aws-key",
        kind="aws-key",
        cues="akia asia abia acca",
        pattern=r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16,}",
    ),
    _provider_token(
        name="github-token",
        kind="github-token",
        cues="ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
        pattern=r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{30,}",
    ),
    _provider_token(
        name="gitlab-token",
        kind="gitlab-token",
        cues="glpat- glrt- gldt- glptt- glcbt-",
        pattern=r"gl(?:pat|rt|dt|ptt|cbt)-[\w.-]{19,}[\w-]",
    ),
    _provider_token(
        name="anthropic-key",
        kind="anthropic-key",
        cues="sk-ant-",
        pattern=r"sk-ant-[\w-]{20,}",
        is_plausible=values.is_token_with_random_tail,
    ),
    _provider_token(
        name="openai-key",
        kind="openai-key",
        cues="sk-",
        pattern=r"sk-[\w-]{20,}",
        is_plausible=values.is_token_with_random_tail,
    ),
    _provider_token(
        name="stripe-key",
        kind="stripe-key",
        cues="k_live_ k_test_ k_prod_ whsec_",
        pattern=r"[sr]k_(?:live|test|prod)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/=]{20,}",
    ),
    _provider_token(
        name="slack-token",
        kind="slack-token",
        cues="xox xapp-",
        pattern=r"(?:xox[a-z]|xapp)-(?=[A-Za-z-]{0,20}\d)[A-Za-z0-9-]{16,}",
    ),
    _provider_token(
        name="google-key",
        kind="google-key",
        cues="aiza ya29. gocspx- 1//0",
        pattern=r"AIza[\w-]{30,}|ya29\.[\w.-]{20,}[\w-]|GOCSPX-[\w-]{20,}|1//0[\w-]{40,}",
    ),
    _provider_token(
        name="npm-token",
        kind="npm-token",
        cues="npm_",
        pattern=r"npm_[A-Za-z0-9]{30,}",
    ),
    _provider_token(
        name="pypi-token",
        kind="pypi-token",
        cues="pypi-ag",
        pattern=r"pypi-Ag[\w-]{30,}",
    ),
    _provider_token(
        name="huggingface-token",
        kind="huggingface-token",
        cues="hf_",
        pattern=r"hf_[A-Za-z0-9]{30,}",
    ),
    _provider_token(
        name="sendgrid-key",
        kind="sendgrid-key",
        cues="sg.",
        pattern=r"SG\.[\w-]{16,64}\.[\w-]{16,}",
    ),
    _provider_token(
        name="twilio-key",
        kind="twilio-key",
        cues="sk",
        pattern=r"SK[0-9a-f]{32}\b",
    ),
    _provider_token(
        name="mail-key",
        kind="mail-key",
        cues="key- -us",
        pattern=r"key-[0-9a-z]{32}\b|[0-9a-f]{32}-us\d\d?\b",
    ),
    _provider_token(
        name="vault-token",
        kind="vault-token",
        cues="hvs. hvb.",
        pattern=r"hv[sb]\.[\w-]{24,}",
    ),
    _provider_token(
        name="telegram-token",
        kind="telegram-token",
        cues=":aa",
        pattern=r"(?:bot)?\d{8,10}:AA[\w-]{30,}",
    ),
    SecretPattern(
        name="discord-token",
        kind="discord-token",
        cues=".",
        pattern=r"(?<![\w-])[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}",
        is_plausible=values.is_random,
    ),
    _provider_token(
        name="other-service-token",
        kind="service-token",
        cues=(
            "_v1_ shp sq0 dapi dckr_pat_ lin_api_ ntn_ secret_ gsk_ xai- pplx- r8_ sbp_ sb_secret_ "
            "glsa_ glc_ sntry pmak- nrak- dp.st. dp.pt. pul- rubygems_ atatt figd_ tskey- pscale_ "
            "nfp_ ops_ey fo1_ cio .atlasv1. lsv2_ nvapi-"
        ),
        pattern=(
            r"(?:do[opr]_v1_|shp(?:at|ca|pa|ss)_|sq0(?:atp|csp)-|dapi(?=[0-9a-f]{32})|dckr_pat_"
            r"|lin_api_|ntn_|gsk_|xai-|pplx-|r8_|sbp_|secret_(?=[A-Za-z0-9]{40})|sb_secret_|glsa_"
            r"|glc_|sntry[su]_|PMAK-|NRAK-|dp\.[sp]t\.|pul-|rubygems_|ATATT|figd_|tskey-|pscale_"
            r"|nfp_|ops_ey|fo1_|cio(?=[A-Za-z0-9]{32})|[A-Za-z0-9]{14}\.atlasv1\.|lsv2_"
            r"|nvapi-)[\w=-]{20,}"
        ),
        is_plausible=values.is_token_with_random_tail,
    ),
    # Secrets in addresses and headers
    SecretPattern(
        name="webhook-url",
        kind="webhook-url",
        cues="hooks.slack.com /api/webhooks/ webhook.office.com",
        pattern=(
            r"(?:hooks\.slack\.com/\w{1,20}|discord(?:app)?\.com/api/webhooks"
            r"|webhook\.office\.com/\w{1,20})/([\w/@-]{20,})"
        ),
        is_plausible=values.is_token,
    ),
    SecretPattern(
        name="password-in-a-url",
        kind="url-password",
        cues="://",
        pattern=r"://[^\s/:]{0,200}:(?!\d{1,5}(?:[/?#]|\s))((?:(?!://)\S){1,300})@(?=[\w\[$<{])",
        is_plausible=values.is_url_password,
    ),
    SecretPattern(
        name="token-as-the-user-of-a-url",
        kind="url-password",
        cues="://",
        pattern=r"://([\w-]{16,300}):?@",
        is_plausible=values.is_random,
    ),
    SecretPattern(
        name="password-in-a-go-dsn",
        kind="url-password",
        cues="@tcp(",
        pattern=r"\w:([^\s:]{1,100})@tcp\(",
        is_plausible=values.is_literal,
    ),
    SecretPattern(
        name="token-in-a-query-string",
        kind="url-token",
        cues="sig key= code=",
        pattern=r"(?i:[?&](?:sig|signature|x-amz-signature|key|code))=([\w%+/=.-]{16,})",
        is_plausible=values.is_random,
    ),
    SecretPattern(
        name="authorization-header",
        kind="auth-header",
        cues="authorization",
        pattern=(
            r"(?i:authorization)"
            + _ASSIGNMENT
            + r"""["']?(?:[A-Za-z-]{3,12} )?([\w+/=.~:-]{7,}[\w+/=])"""
        ),
        is_plausible=values.is_key,
    ),
    SecretPattern(
        name="bearer-token",
        kind="auth-header",
        cues="bearer basic",
        pattern=r"\b(?i:bearer|basic) +" + _KEY_VALUE,
        is_plausible=values.is_random,
    ),
    SecretPattern(
        name="cookie",
        kind="cookie",
        cues="cookie sess",
        pattern=r"(?i:cookie: ?[\w.-]{1,40}|sess(?:ion)?_?id)=([\w%+/=.-]{16,})",
        is_plausible=values.is_random,
    ),
    # Passwords in commands
    SecretPattern(
        name="curl-password",
        kind="password",
        cues="curl",
        pattern=r"""curl\b.{0,200}? (?:-u ?|--user[ =])["']?[^\s:]{1,100}:([^\s"'`]{1,300})""",
        is_plausible=values.is_literal,
    ),
    SecretPattern(
        name="mysql-password",
        kind="password",
        cues="mysql mariadb",
        pattern=r"(?:mysql|mariadb).{0,200}? -p" + _VALUE,
        is_plausible=values.is_literal,
    ),
    SecretPattern(
        name="password-flag",
        kind="password",
        cues="sshpass redis-cli login mongo",
        pattern=(
            r"(?:sshpass -p|redis-cli.{0,100}? -a|(?:docker login|mongo).{0,100}? -p) ?" + _VALUE
        ),
        is_plausible=values.is_literal,
    ),
    SecretPattern(
        name="sql-password",
        kind="password",
        cues="identified with",
        pattern=r"(?i:identified by|with (?:encrypted )?password) " + _QUOTED_VALUE,
        is_plausible=values.is_literal,
    ),
    # Values that follow a label, in configuration or in prose
    SecretPattern(
        name="quoted-password-assignment",
        kind="password",
        cues=_PASSWORD_CUES,
        pattern=_PASSWORD_LABEL + r"(?:[_-]\w{1,12})?" + _ASSIGNMENT + _QUOTED_VALUE,
        is_plausible=values.is_literal,
    ),
    SecretPattern(
        name="password-variable",
        kind="password",
        cues=_PASSWORD_CUES,
        pattern=_PASSWORD_LABEL + "=" + _VALUE,
        is_plausible=values.is_literal,
    ),
    SecretPattern(
        name="password-assignment",
        kind="password",
        cues=_PASSWORD_CUES,
        pattern=_PASSWORD_LABEL + r"(?:[_-]\w{1,12})?" + _ASSIGNMENT + _VALUE,
        is_plausible=values.is_password,
    ),
    SecretPattern(
        name="password-after-a-space",
        kind="password",
        cues=_PASSWORD_CUES,
        pattern=_PASSWORD_LABEL + r"(?: ?[是为は] ?|[ >]+)" + _VALUE,
        is_plausible=values.is_password,
    ),
    SecretPattern(
        name="password-in-prose",
        kind="password",
        cues=_PASSWORD_CUES,
        pattern=(
            _PASSWORD_LABEL
            + r"(?: (?:for|of|to|on|at|in)(?: \S{1,60}){1,6}?)?"
            + r"(?: (?:is|was|ist|est|es|to|as|[-–—→])(?: (?:now|still|set to))?:?|:) +"
            + _VALUE
        ),
        is_plausible=values.is_password,
    ),
    SecretPattern(
        name="quoted-password-in-prose",
        kind="password",
        cues="pass",
        pattern=(
            r"(?i:pass(?:word|phrase))(?: (?:for|of|to|on)(?: \S{1,60}){1,6}?)? is:? "
            + _QUOTED_VALUE
        ),
        is_plausible=values.is_literal,
    ),
    SecretPattern(
        name="passphrase-of-words",
        kind="password",
        cues="pass",
        pattern=r"(?i:pass(?:word|phrase))(?: is:?|:) ([a-z]{3,12}(?:-[a-z]{3,12}){3,})\b",
        is_plausible=values.is_literal,
    ),
    SecretPattern(
        name="user-and-password",
        kind="password",
        cues="login log credentials creds sign",
        pattern=(
            r"(?i:log ?in|sign in|credentials|creds)(?: \w{1,20}){0,4}:? [\w.@-]{2,60}(?: / |[/:])"
            + _VALUE
        ),
        is_plausible=values.is_login_password,
    ),
    SecretPattern(
        name="key-assignment",
        kind="api-key",
        cues=_KEY_CUES,
        pattern=(
            _KEY_LABEL
            + r"(?:[_-](?:\d|prod|live|value|secret)\w{0,10})?"
            + _ASSIGNMENT
            + r"""["'`]?([^\s"'`&]{7,}[^\s"'`&,;.)])"""
        ),
        is_plausible=values.is_key,
    ),
    SecretPattern(
        name="password-in-code",
        kind="password",
        cues=_PASSWORD_CUES,
        pattern=_PASSWORD_LABEL + _ASSIGNMENT_IN_CODE + _UNSPACED_STRING,
        is_plausible=values.is_password,
    ),
    SecretPattern(
        name="key-in-code",
        kind="api-key",
        cues=_KEY_CUES,
        pattern=_KEY_LABEL + f"(?:{_ASSIGNMENT}|{_ASSIGNMENT_IN_CODE})" + _UNSPACED_STRING,
        is_plausible=values.is_key,
    ),
    # A call's argument is more often a prompt or a name, so it has to look generated.
    SecretPattern(
        name="password-handed-over",
        kind="password",
        cues=_PASSWORD_CUES,
        pattern=_PASSWORD_LABEL + _HANDED_OVER + _UNSPACED_STRING,
        is_plausible=values.is_random,
    ),
    SecretPattern(
        name="key-handed-over",
        kind="api-key",
        cues=_KEY_CUES,
        pattern=_KEY_LABEL + _HANDED_OVER + _UNSPACED_STRING,
        is_plausible=values.is_random,
    ),
    SecretPattern(
        name="key-in-prose",
        kind="api-key",
        cues=_KEY_CUES + " pat",
        pattern=(
            rf"{_START_OF_A_KEY_LABEL}(?:{_KEY_LABEL}|\bPAT|"
            r"(?i:(?<!public )(?<!primary )(?<!cache )(?<!idempotency )(?<!gpg )(?<!host )"
            r"\bkey(?= is)))"
            r"(?:(?: (?:for|of|to|on)(?: \S{1,60}){1,6}?)?"
            r"(?: (?:is|was|to)(?: (?:now|set to))?:?|:))?[ >]+" + _KEY_VALUE
        ),
        is_plausible=values.is_long_and_random,
    ),
)
