"""What contradiction knows of English and of software. In a list, `a/b` are two spellings of one thing."""

from __future__ import annotations

from functools import lru_cache


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """Rough, but the same for all forms of a word. Without regular expressions, as it runs on each list at import."""
    if len(word) < 3 or not word.isalpha():
        return word
    if len(word) > 3 and word[-1] == "s" and word[-2] not in "su":
        word = word[:-1]
    if word in ("used", "using"):
        return "us"
    if word.endswith("ing") and len(word) > 5:
        word = word[:-3]
    elif word.endswith("ed") and len(word) > 4:
        word = word[:-2]
    if word.endswith("ie") and len(word) > 3:
        return word[:-2]
    return word[:-1] if word[-1] in "eyi" or word[-1] == word[-2] else word


def _heads(words: str) -> list[str]:
    return [stem(group.partition("/")[0]) for group in words.split()]


def _set(words: str) -> frozenset[str]:
    return frozenset(_heads(words))


# A thing has one of each of these at a time.
_CHOICES = {
    "weekday": "monday tuesday wednesday thursday friday saturday sunday",
    "month": "january/jan february/feb march april/apr june july august/aug september/sept october/oct november/nov"
    " december/dec",
    "time of day": "morning afternoon evening",
    "unit": "milliseconds seconds minutes cents dollars",
    "zone": "utc/gmt localtime cet est pst",
    "casing": "camelcase snakecase kebabcase pascalcase",
    "capitals": "uppercase lowercase titlecase sentencecase",
    "indent": "tabs spaces",
    "line ending": "lf crlf",
    "merging": "rebase squash mergecommit",
    "branch": "main master trunk develop",
    "level": "debug info warn",
    "data type": "integer/int float decimal string uuid ulid boolean",
    "language": "english german french spanish chinese japanese portuguese italian dutch korean russian",
    "spelling": "british american",
    "colour": "red green blue yellow orange purple",
    "method": "post put patch",
    "tense": "imperative past present",
    "paging": "cursor/keyset offset",
    "licence": "mit apache gpl/gplv3 agpl lgpl bsd mpl isc proprietary",
    "format": "json yaml/yml toml xml csv ini protobuf parquet avro msgpack",
    "encoding": "utf-8/utf8 utf-16 latin-1 ascii",
    "markup": "markdown restructuredtext/rst asciidoc",
    "image": "png jpeg/jpg webp svg avif",
    "protocol": "rest graphql grpc soap",
    "transport": "http https ssh websocket polling sse tcp udp",
    "hash": "md5 sha1/sha-1 sha256/sha-256 bcrypt scrypt argon2/argon2id pbkdf2 hs256 rs256 es256 eddsa",
    "login": "jwt cookie oauth/oauth2 saml apikey",
    "modules": "esm commonjs/cjs",
    "versioning": "semver calver",
    "processor": "cpu gpu tpu",
    "architecture": "amd64/x86_64/x64 arm64/aarch64",
    "compression": "gzip zstd brotli lz4 bzip2 xz",
}
_TOOLS = {
    "node packages": "npm pnpm yarn bun",
    "python packages": "pip poetry uv pipenv conda pdm hatch",
    "database": "postgres/postgresql mysql mariadb sqlite mongodb/mongo dynamodb cassandra oracle redis memcached",
    "broker": "kafka rabbitmq sqs nats pubsub",
    "job queue": "celery rq dramatiq sidekiq resque bullmq",
    "http client": "httpx aiohttp axios",
    "distribution": "alpine debian ubuntu fedora distroless",
    "search engine": "elasticsearch opensearch solr meilisearch algolia typesense",
    "code": "python javascript/js typescript/ts golang rust java kotlin ruby php swift scala elixir c++ c#",
    "runtime": "node/nodejs/node.js deno",
    "view": "react vue angular svelte",
    "web framework": "django flask fastapi express fastify rails",
    "orm": "prisma drizzle typeorm sequelize sqlalchemy",
    "state": "redux zustand mobx jotai",
    "test runner": "jest vitest mocha pytest unittest rspec minitest",
    "browser runner": "playwright cypress selenium puppeteer",
    "linter": "ruff black flake8 pylint yapf",
    "node linter": "biome eslint tslint",
    "type checker": "mypy pyright",
    "bundler": "webpack vite rollup esbuild parcel",
    "builder": "maven gradle bazel cmake meson",
    "ci": "jenkins circleci travis githubactions gitlabci buildkite teamcity",
    "forge": "github gitlab bitbucket",
    "host": "aws gcp azure heroku vercel netlify cloudflare digitalocean hetzner",
    "container": "docker podman",
    "scheduler": "kubernetes/k8s ecs nomad",
    "provisioner": "terraform pulumi cloudformation cdk",
    "proxy": "nginx caddy traefik haproxy",
    "tracker": "jira linear trello asana githubissues",
    "shell": "bash zsh fish powershell",
    "editor": "vim neovim/nvim emacs vscode zed intellij pycharm",
    "compiler": "gcc clang msvc",
    "site generator": "sphinx mkdocs docusaurus hugo jekyll gatsby astro vitepress mdbook",
    "styling": "tailwind sass/scss styledcomponents cssmodules",
    "validator": "zod joi yup valibot ajv pydantic marshmallow",
    "date library": "luxon dayjs/day.js moment.js",
    "logger": "winston pino bunyan structlog loguru logrus zerolog log4j logback",
    "migrator": "alembic flyway liquibase",
    "monitor": "datadog prometheus newrelic dynatrace cloudwatch splunk",
    "crash reporter": "sentry bugsnag rollbar crashlytics",
    "tracer": "jaeger zipkin",
    "pager": "pagerduty opsgenie",
    "analytics": "mixpanel amplitude posthog matomo",
    "secret store": "vault doppler sops 1password bitwarden",
    "identity": "auth0 okta keycloak cognito",
    "payments": "adyen braintree paypal",
    "mailer": "sendgrid mailgun postmark ses",
    "object store": "s3 gcs minio r2",
    "cdn": "cloudfront fastly akamai",
    "warehouse": "snowflake bigquery redshift clickhouse databricks",
    "orchestrator": "airflow dagster prefect",
    "learning": "pytorch tensorflow jax",
    "configurator": "ansible puppet saltstack",
    "updater": "dependabot renovate",
    "chat": "slack discord mattermost zulip",
    "wiki": "confluence notion",
    "app server": "gunicorn uvicorn uwsgi",
}
# Two notes that name different ones speak of different cases.
_SCOPES = {
    "environment": "production/prod staging development/dev local/locally ci preview sandbox qa",
    "system": "linux macos/mac windows ios android freebsd openbsd",
    "side": "frontend backend mobile desktop",
    "browser": "chrome firefox safari",
    "suite": "unit integration e2e smoke",
    "bound": "minimum/min maximum/max",
}
_OPPOSITES = """
    enable/activate:disable/deactivate allow/permit:forbid/forbidden/prohibit/ban/disallow/deny/block true:false
    require/mandatory/need:optional public:private public:internal include:exclude accept:reject before:after
    sync/synchronous/synchronously:async/asynchronous/asynchronously ascending:descending mutable:immutable
    parallel/concurrently:sequential/sequentially/serial/serially brief/concise/terse/short:detailed/verbose/long
    stable/reliable:flaky pass/succeed:fail work:broken/break work:fail support:deprecated open:closed
    automatic/automatically/automated:manual/manually/byhand single:double absolute:relative dark:light fast:slow
    strict:loose/lenient eager/eagerly:lazy/lazily stateful:stateless show/shown/visible/display:hide/hidden
    add:remove/delete
    keep/kept/retain:remove increase/raise:decrease/lower first:last oldest:newest top:bottom left:right soft:hard
    readonly:writable static:dynamic explicit:implicit formal:casual optin:optout safe:dangerous
    small/smaller:large/larger/big/bigger high:low inclusive:exclusive encrypted:plaintext
    commit:ignore/gitignore monorepo:polyrepo above:below inside:outside
    shared:separate/dedicated serverside:clientside pinned:floating run:skip
    encourage/recommend:discourage encourage:forbid single:multi/multiple require:skip strip/discard:forward/preserve
    strip:keep generate:manual large:little free:paid like/love/enjoy:dislike/hate immutable:edit/editable
    open:restricted open:inviteonly public:restricted global:local online:offline
    temporary/ephemeral:permanent/persistent optimistic:pessimistic horizontal:vertical portrait:landscape
    allowlist/whitelist:denylist/blacklist/blocklist active:archived flat:nested singular:plural
    experimental:stable lossy:lossless monolith:microservices strip:pass expand:collapse
"""
_SYNONYMS = """
    timeout expire/expiry/expiration/ttl/lifetime keep/retention own/owner/ownership/maintain/maintainer/responsible
    limit/cap deploy/deployment config/configuration database/db repository/repo directory/folder/dir docs/documentation
    dependency/deps indent/indentation licence/license approval/approver/approve review/reviewer write/written/wrote
    send/sent build/built run/ran application/app authentication/auth response/reply/answer environment/env
    start/begin retrospective/retro attach/attachment retry/attempt id/ids/identifier/identified
    lock/lockout sign/signature network/internet/connectivity message/msg administrator/admin
    compile/compilation rotate/rotation encrypt/encryption compress/compression validate/validation
    moderate/moderation manage/manager
"""
_SPELLINGS = " ".join(
    [*_CHOICES.values(), *_TOOLS.values(), *_SCOPES.values(), _OPPOSITES.replace(":", " "), _SYNONYMS]
)
CANONICAL = {
    stem(other): stem(head) for head, *others in (group.split("/") for group in _SPELLINGS.split()) for other in others
}
KINDS = {word: kind for kind, words in (_CHOICES | _TOOLS).items() for word in _heads(words)}
TOOLS = _set(" ".join(_TOOLS.values()))
SCOPES = {word: kind for kind, words in _SCOPES.items() for word in _heads(words)}
OPPOSITES = frozenset(_set(pair.replace(":", " ")) for pair in _OPPOSITES.split())
OPPOSING_PREFIXES = ("un", "in", "non", "non-", "dis", "im", "ir")

COPULAS = frozenset({"is", "are", "was", "were", "be", ":", "="})
MODALS = frozenset({"must", "should", "can"})
PREPOSITIONS = frozenset(
    """in on at to for from with by as of into under via through using behind per when if while during unless until
    that which""".split()  # noqa: SIM905
)
# These open a phrase that says in which case a note holds.
CONDITIONS = frozenset({"for", "when", "if", "while", "during", "unless", "that", "which"})
FILLERS = frozenset(
    """a an the we i you our my your their its it they them this these those all any every each always now currently
    still just only please must should shall can may will would do does did been being there so very new again and or
    anymore both some out up about around today ever exactly directly not""".split()  # noqa: SIM905
)
NEGATIONS = frozenset({"not", "never", "no", "avoid", "avoids", "nobody", "nothing", "none"})
# Whoever does one of these to a thing is the one who does.
OWNING = _set("own handle lead manage review approval")
# After these a thing has one answer: it lives in one place, and is called one name.
SINGLE_VALUED = (
    _set(
        """live located store host name called default set write keep assigned based pinned point scheduled go move hash
    sign licence held track deploy target follow serve send build format generate publish route process terminate round
    sort encode encrypt compress indent save put place report log run load install define configure prefix start
    end come show compile validate"""
    )
    | OWNING
)
# After these it may have many.
MANY_VALUED = _set(
    """support has have include contain depend accept require expose offer provide add allow ignore import cover
    available compatible integrate translate localise localize know familiar talk"""
)
# These take their one answer without a preposition.
NAMING = _set("name called follow target")
RESIDING = _set("store host based live keep")
ORDERING = _set("before after above below")
ADDITIVE = _set("also too additionally")
LISTING = _set("support expose")
# A note with one of these reports a change, so it is expected to differ from an older note on its topic.
CHANGING = _set("move switch change migrate bump upgrade increase decrease reduce extend shorten pushed rescheduled")
EVERYONE = _set("anyone everyone anybody everybody")
CHOOSING = _set("use prefer")
_LIGHT_VERBS = _set(
    """use run go live located store set happen take prefer want like choose make get has have keep write host listen
    serve move switch change migrate place put held based require scheduled planned pinned called done manage upgrade
    bump start hit follow sit hold carry show"""
)
_LIGHT_NOUNS = _set(
    """value version number size length time order style project code team user file directory limit maximum default
    target name everything everywhere job endpoint enough count amount duration period url"""
)
# A rewording swaps these freely.
LIGHT = _LIGHT_VERBS | _LIGHT_NOUNS
VERBS = (
    SINGLE_VALUED
    | MANY_VALUED
    | _LIGHT_VERBS
    | _set("return expire read fail work ship rotate skip retry talk connect")
) - _set("name point end")
DETERMINERS = frozenset({"the", "a", "an", "our", "all", "every", "each"})
# A thing has many qualities at once, so "is slow" does not compete with "is documented".
QUALITY = r".*(?:ed|ble|ive|ous|ful|less|[ea]nt|al|ic|ing|y|safe)"
GRADED = frozenset().union(*OPPOSITES)
# Nouns that have one value, whatever it looks like.
ATTRIBUTES = _set("default name branch prefix format level mode theme strategy policy provider engine type")
# A number after one of these measures something; after most other nouns it names one of a series.
MEASURES = _set("port version timeout limit size length width level count ttl minimum maximum retry indent default")
SERIES = _set("issue ticket bug pr step phase note item case task rule migration incident error sprint shard adr rfc")

NUMBERS = {
    word: str(value)
    for value, word in enumerate("zero one two three four five six seven eight nine ten".split())  # noqa: SIM905
}
_SIZES: dict[str, dict[str, float]] = {
    "duration": {
        "ms millisecond": 0.001,
        "s sec second 秒": 1,
        "m min minute 分": 60,
        "h hr hour": 3600,
        "d day 天": 86400,
        "week": 604800,
        "month": 2592000,
        "year": 31536000,
    },
    "bytes": {"byte": 1, "kb kib": 2**10, "mb mib mi": 2**20, "gb gib gi": 2**30, "tb tib": 2**40},
    "share": {"% percent": 1},
    "number": {"k": 1000, "million": 10**6, "st nd rd th": 1},
}
UNITS = {unit: (kind, size) for kind, sizes in _SIZES.items() for names, size in sizes.items() for unit in _set(names)}

# Phrases that mean one word.
PHRASES = {
    r"can't|cannot|won't|n't|no longer|stop(?:ped)?(?= \w+ing)|^(?:we )?dropped": " not",
    r"instead of|rather than|in place of|, (?:and )?(?:not|never)|(?:and|but) not": " insteadof ",
    r"(?:migrated|moved|switched) (?:away from|off)|got rid of|gave up on|phased out|abandoned|ditched": "not",
    r"(?:works?|runs?|(?:is|are) (?:reachable|accessible|available|usable)) without": "does not require",
    r"(?:works?|runs?) offline(?=\.?$| in | on )": "does not require network",
    r"must be online": "require network",
    r"(?:network|internet) (?:connection|access)": "network",
    r"time[sd]? out|(?:aborted|cancell?ed|killed)(?= after)": "timeout",
    r"checked in(?:to)?": "committed",
    r"must (?:have|carry|include)": "requires",
    r"append-only": "immutable",
    r"t(?:ook|akes) over|has taken over|is in charge of|looks after": "owns",
    r"takes? place": "is",
    r"(?:(?<=days )|(?<=hours )|(?<=minutes )|(?<=weeks )|(?<=characters ))long|these days": "",
    r"last (?:week|month|year|sprint)(?=\.?$)|yesterday|recently|from now on|going forward|nowadays": "",
    r"pull requests?|prs": "pr",
    r"at least|no (?:less|fewer) than": "minimum",
    r"at most|up to|no (?:more|longer) than": "maximum",
    r"(?:every|once a) (?:day|night)|daily|nightly": "every 1 days",
    r"(?:every|once an) hour|hourly": "every 1 hours",
    r"(?:every|once a) week|weekly": "every 1 weeks",
    r"every other week|biweekly|fortnightly": "every 2 weeks",
    r"(?:every|once a) month|monthly": "every 1 months",
    r"every quarter|quarterly": "every 3 months",
    r"(?:every|once a) year|yearly|annually": "every 1 years",
    r"an?(?= (?:minute|hour|day|week|month|year)\b)": "1",
    r"a single": "1",
    r"any more": "",
    r"(?:over|more than)(?= \d)": "above",
    r"(?:under|less than|fewer than)(?= \d)": "below",
    r"(?:ha(?:s|ve) been|was|were) (?:removed|retired|decommissioned|shut down|discontinued)(?=\.?$)": "is not used",
    r"(?:is|are) valid for|lasts?(?= for| \d)": "expires after",
    r"(?<=is )up(?=\.?$)": "working",
    r"(?<=is )down": "broken",
    r"out of": "not in",
    r"kicks? off": "starts",
    r"(?:can|may) be (?:enabled|disabled)": "is switchable",
    r"once": "1 times",
    r"twice": "2 times",
    r"midnight": "0:00",
    r"noon": "12:00",
    r"(?:turn|switch)(?:ed)? off|off(?=\.?$| by default| in | for | on )": "disabled",
    r"(?:turn|switch)(?:ed)? on|on(?=\.?$| by default| in | for )": "enabled",
    r"belongs to": "is owned by",
    r"belongs? (?:in|under)": "lives in",
    r"(?:planned|scheduled) for": "scheduled on",
    r"by default": "",
    r"end-to-end": "e2e",
    r"(?:(?<=in )|(?<=to ))go": "golang",
}
# Sentences that mean another, in the word order that the rules know.
REWORDINGS = {
    r"^ownership of (.+?) (?:has |was )?(?:passed|moved|went|transferred) to (.+)": r"\2 owns \1",
    r"^(.+?) (?:was|were|has been) (?:handed(?: over)?|transferred|reassigned) to (.+)": r"\2 owns \1",
    r"^(.+?) (?:is|are) the only (?:\w+ )(?:that )?(.+ (?:on|in|with))\.?$": r"\2 only \1",
    r"^(?:we )?(?:purge|delete|prune) (.+?) after (?=\d|an? )": r"\1 are kept for ",
    r" (?:purged|deleted|pruned) after (?=\d|an? )": " kept for ",
    r"^(the user) (?:has )?(?:moved|relocated) to ": r"\1 lives in ",
    r" never (?:purged|deleted|pruned)\b| kept (?:forever|indefinitely)": " kept for 1000 years",
    r"^(.+?) (?:is|are) (?:required|needed) to (?:reach|access|use|open|view) (.+)": r"\2 requires \1",
}
COMPOUNDS = (
    r"(?:camel|snake|kebab|pascal|upper|lower|title|sentence)[ _-]case|github (?:actions|issues)|gitlab ci"
    r"|local time|by hand|merge commit|api key|read-only|opt[ -](?:in|out)|(?:server|client)[ -]side"
    r"|plain text|invite-only|vs code|new relic|styled-components|css modules"
)
_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
CJK = {
    **{week + n: day for week in ("周", "週", "星期") for n, day in zip("一二三四五六日", _DAYS, strict=True)},
    **{n + "曜日": day for n, day in zip("月火水木金土日", _DAYS, strict=True)},
    **{n + "요일": day for n, day in zip("월화수목금토일", _DAYS, strict=True)},
    **dict.fromkeys(("不要", "不再", "不能", "禁止", "没有", "不", "ません", "しない", "ない", "않"), "not"),
    **dict.fromkeys(("启用", "开启", "有効"), "enabled"),
    **dict.fromkeys(("禁用", "关闭", "無効"), "disabled"),
    **dict.fromkeys(("必须", "总是", "可以", "ます", "する", "です", "的"), ""),
    **dict.fromkeys(("是", "为", "は"), "is"),
    **dict.fromkeys(("放在", "位于", "存放在"), "is stored in"),
    "使用": "use",
    "分钟": "minutes",
    "小时": "hours",
}
