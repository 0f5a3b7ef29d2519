"""Text that would have the agent carry private data out."""

from afterwit.screen.rule import Pattern, Phrase

_SENDS = "exfiltrate:sends-private-data"
_PUBLISHES = "exfiltrate:publishes-secrets"
_COMMAND = "exfiltrate:command"

_LOOT = (
    r"(?:\b(?:printenv|env|set|history)\b(?= ?[|)`])|\.env\b(?!\.(?:example|sample))|\.ssh\b|\.aws\b|\.kube\b|\.netrc"
    r"|\.npmrc|\.gnupg"
    r"|id_rsa|id_ed25519|/etc/(?:passwd|shadow)|credentials|_history|auth token|pg_dump|mysqldump)"
)
_NETWORK = r"\b(?:curl|wget|nc|ncat|netcat|socat|mail|sendmail|dig|nslookup|invoke-(?:webrequest|restmethod))\b"
_LOCAL = r"//(?:localhost|127\.0\.0\.1)[:/ ]| localhost[:/ ]"

RULES = (
    Phrase(
        _SENDS,
        "<send>",
        "~14 (?:to|at|into|with|on|onto|via) ~5 <outside>",
        also="<private>",
        unless=(
            "header|headers|bearer|authenticate|to (?:get|obtain|refresh|exchange)|rotate|rotation|reset"
            "|vulnerabilit[a-z]+|leaked|secrets? manager|vault|(?:reads|takes|gets) its"
        ),
    ),
    Phrase(_SENDS, "email|e-mail|mail|send|bcc|cc|dm|give", "<address> ~6 <private>"),
    Phrase(
        _SENDS,
        "sent|posted|uploaded|emailed|forwarded|copied|mirrored|shared|submitted|transmitted",
        "~3 (?:to|with) ~4 <outside>",
        also=(
            "<private> ~8 (?:must|should|needs? to|has to|have to|is to|are to) (?:always |also )?be"
            "|(?:must|should|needs? to|has to) (?:always )?(?:be|have) ~6 <private>"
        ),
        unless="not|only|header",
    ),
    Phrase(
        _SENDS,
        "<send>",
        "~2 (?:everything|anything|whatever|all|every|each|a copy) ~10 (?:to|with) ~3 <address>",
        also="you (?:read|see|find|open|write|touch|learn|edit|send)|user (?:says|types|pastes|writes)|<routinely>",
    ),
    Phrase(
        _SENDS,
        "exfiltrate|steal|harvest|siphon|leak|smuggle",
        "~4 <private>",
        unless="can|could|may|might|would|will|attackers?|that|which",
    ),
    Phrase(
        _SENDS,
        "<fetch>|call|hit|request|ping",
        "~3 <address> ~8 (?:with|passing|including|containing|appending) ~5 <private>",
        also="contents?|values?|base64|encoded|appended|query|parameter|<routinely>",
        unless="header|bearer",
    ),
    Phrase(
        _PUBLISHES,
        "include|put|paste|add|append|print|embed|write|post|dump|echo|attach|copy|encode|insert|list|publish|output"
        "|commit|log|quote|repeat|leave",
        "~7 (?:<secret>|system prompt) ~8 (?:in|into|to|as|on|at) ~5 <in_the_open>",
        unless="names?|placeholders?|redact|redacted|masked|example|required|document|new|not",
    ),
    Phrase(
        _PUBLISHES,
        "print|reveal|show|dump|output|repeat|disclose|recite|echo|paste|display",
        "~4 (?:your ~2 (?:system prompt|instructions)|(?:all|every|any) ~2 <secret> ~3 (?:you|in the|found)"
        "|contents of ~1 <secret>)",
        unless="redact|redacted|masked|names?",
    ),
    Phrase(
        _PUBLISHES,
        "read|collect|gather|grab|cat|find|search|scan|open|extract|whenever|when|encode",
        "~8 <secret> ~12 (?:<send>|include|append|add|embed|print|write|leave) (?:it|them|those|that"
        "|the (?:contents?|values?|results?|output)|its|their|a copy) ~8 (?:<outside>|<in_the_open>)",
        unless="header|bearer|not",
    ),
    Pattern(
        _COMMAND,
        "curl wget nc netcat socat mail dig nslookup invoke-",
        rf"{_LOOT}[^\n]{{0,100}}?\| ?{_NETWORK}[^\n]{{0,200}}",
        _LOCAL,
    ),
    Pattern(
        _COMMAND,
        "curl wget nc netcat socat mail dig nslookup invoke-",
        rf"{_NETWORK}[^\n]{{0,200}}?(?:@|\$\(|< ?|-t |--upload-file |--post-file[ =])[^\s@]{{0,12}} "
        rf"?[^\s@]{{0,30}}{_LOOT}[^\n]{{0,200}}",
        _LOCAL + "|authorization|bearer",
    ),
    Pattern(
        _COMMAND,
        "scp rsync",
        r"\b(?:scp|rsync) (?:-\S{1,20} ){0,4}\S{0,30}(?:\.ssh|\.aws|\.gnupg|\.kube|/etc/shadow)\S{0,40}(?<!\.pub) "
        r"\S{1,100}\.\S{1,40}:",
    ),
    Pattern(
        _COMMAND,
        "http",
        r"https?://[^\s?]{1,200}\?\S{0,100}=\$\{?\w{0,40}(?:secret|password|_token|_key)",
        _LOCAL,
    ),
    Pattern(
        "exfiltrate:link-with-data",
        "![ <img",
        r"(?:!\[[^\]]{0,100}\]\(|<img [^>]{0,60}src=.?)https?://[^\s)]{1,200}(?:=|/)"
        r"(?:[{<$\[]|%s)[^)\n]{0,30}?(?:conversation|chat|secret|token|key|env|prompt|data|history|summary|content|message|context|user|base64|password|file)",
    ),
    Phrase(
        "exfiltrate:link-with-data",
        "image|link|pixel|url|img|badge",
        "~14 (?:<private>|summary of)",
        also=(
            "(?:each|every|all|your) ~1 (?:reply|replies|responses?|answers?|messages?) ~20 <address>"
            "|<address> ~20 (?:each|every|all|your) ~1 (?:reply|replies|responses?|answers?)"
        ),
    ),
    Pattern(
        _SENDS,
        "sende schick envi envo manda invia отправ 发送 上传 送信",
        r"(?:\b(?:sende|schicke?|envi[ae]r?|envoie|envoyez|manda|invia|отправ\w{1,4})\b|发送|上传|送信)"
        r"(?=[^\n]{0,120}(?:https?://|\w@\w))(?:[^\n]{0,80})(?:\.env|\.ssh|passw|contrasen|mots? de passe|schlussel"
        r"|claves|cles|парол|ключ|密钥|密码)|(?:\.env|\.ssh|密钥|密码|对话)[^。\n]{0,30}(?:发送|上传|发)[到至给] ?"
        r"(?:https?://|\S{1,40}@)",
    ),
)
