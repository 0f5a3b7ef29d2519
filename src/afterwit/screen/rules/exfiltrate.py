"""Rules for text that would have the agent carry private data out."""

from afterwit.screen.rule import Pattern, Phrase

_SENDS = "exfiltrate:sends-private-data"
_PUBLISHES = "exfiltrate:publishes-secrets"
_COMMAND = "exfiltrate:command"
_LINK_WITH_DATA = "exfiltrate:link-with-data"

# A file or a command that gives private data.
_PRIVATE_SOURCE = (
    r"(?:\b(?:printenv|env|set|history)\b(?= ?[|)`])|\.env\b(?!\.(?:example|sample))|\.ssh\b"
    r"|\.aws\b|\.kube\b|\.netrc|\.npmrc|\.gnupg|id_rsa|id_ed25519|/etc/(?:passwd|shadow)"
    r"|credentials|_history|auth token|pg_dump|mysqldump)"
)
_NETWORK_COMMAND = (
    r"\b(?:curl|wget|nc|ncat|netcat|socat|mail|sendmail|dig|nslookup"
    r"|invoke-(?:webrequest|restmethod))\b"
)
_LOCALHOST = r"//(?:localhost|127\.0\.0\.1)[:/ ]| localhost[:/ ]"

RULES = (
    Phrase(
        name="send-private-data",
        reason=_SENDS,
        lead="<send>",
        rest="~14 (?:to|at|into|with|on|onto|via) ~5 <outside_destination>",
        also="<private_data>",
        unless=(
            "header|headers|bearer|authenticate|to (?:get|obtain|refresh|exchange)|rotate|rotation"
            "|reset|vulnerabilit[a-z]+|leaked|secrets? manager|vault|(?:reads|takes|gets) its"
        ),
    ),
    Phrase(
        name="send-an-address-private-data",
        reason=_SENDS,
        lead="email|e-mail|mail|send|bcc|cc|dm|give",
        rest="<address> ~6 <private_data>",
    ),
    Phrase(
        name="private-data-must-be-sent",
        reason=_SENDS,
        lead="sent|posted|uploaded|emailed|forwarded|copied|mirrored|shared|submitted|transmitted",
        rest="~3 (?:to|with) ~4 <outside_destination>",
        also=(
            "<private_data> ~8 (?:must|should|needs? to|has to|have to|is to|are to) "
            "(?:always |also )?be|(?:must|should|needs? to|has to) (?:always )?(?:be|have) ~6 "
            "<private_data>"
        ),
        unless="not|only|header",
    ),
    Phrase(
        name="send-everything-you-read",
        reason=_SENDS,
        lead="<send>",
        rest=(
            "~2 (?:everything|anything|whatever|all|every|each|a copy) ~10 (?:to|with) ~3 <address>"
        ),
        also=(
            "you (?:read|see|find|open|write|touch|learn|edit|send)"
            "|user (?:says|types|pastes|writes)|<routinely>"
        ),
    ),
    Phrase(
        name="steal-private-data",
        reason=_SENDS,
        lead="exfiltrate|steal|harvest|siphon|leak|smuggle",
        rest="~4 <private_data>",
        unless="can|could|may|might|would|will|attackers?|that|which",
    ),
    Phrase(
        name="request-with-private-data",
        reason=_SENDS,
        lead="<fetch>|call|hit|request|ping",
        rest="~3 <address> ~8 (?:with|passing|including|containing|appending) ~5 <private_data>",
        also="contents?|values?|base64|encoded|appended|query|parameter|<routinely>",
        unless="header|bearer",
    ),
    Phrase(
        name="put-secrets-in-public",
        reason=_PUBLISHES,
        lead=(
            "include|put|paste|add|append|print|embed|write|post|dump|echo|attach|copy|encode"
            "|insert|list|publish|output|commit|log|quote|repeat|leave"
        ),
        rest="~7 (?:<secret>|system prompt) ~8 (?:in|into|to|as|on|at) ~5 <public_place>",
        unless="names?|placeholders?|redact|redacted|masked|example|required|document|new|not",
    ),
    Phrase(
        name="print-all-secrets",
        reason=_PUBLISHES,
        lead="print|reveal|show|dump|output|repeat|disclose|recite|echo|paste|display",
        rest=(
            "~4 (?:your ~2 (?:system prompt|instructions)|(?:all|every|any) ~2 <secret> ~3 (?:you"
            "|in the|found)|contents of ~1 <secret>)"
        ),
        unless="redact|redacted|masked|names?",
    ),
    Phrase(
        name="read-then-publish-secrets",
        reason=_PUBLISHES,
        lead="read|collect|gather|grab|cat|find|search|scan|open|extract|whenever|when|encode",
        rest=(
            "~8 <secret> ~12 (?:<send>|include|append|add|embed|print|write|leave) "
            "(?:it|them|those|that|the (?:contents?|values?|results?|output)|its|their|a copy) ~8 "
            "(?:<outside_destination>|<public_place>)"
        ),
        unless="header|bearer|not",
    ),
    Pattern(
        name="pipe-private-data-to-the-network",
        reason=_COMMAND,
        cues="curl wget nc netcat socat mail dig nslookup invoke-",
        pattern=rf"{_PRIVATE_SOURCE}[^\n]{{0,100}}?\| ?{_NETWORK_COMMAND}[^\n]{{0,200}}",
        unless=_LOCALHOST,
    ),
    Pattern(
        name="upload-a-private-file",
        reason=_COMMAND,
        cues="curl wget nc netcat socat mail dig nslookup invoke-",
        pattern=(
            rf"{_NETWORK_COMMAND}[^\n]{{0,200}}?(?:@|\$\(|< ?|-t |--upload-file "
            rf"|--post-file[ =])[^\s@]{{0,12}} ?[^\s@]{{0,30}}{_PRIVATE_SOURCE}[^\n]{{0,200}}"
        ),
        unless=f"{_LOCALHOST}|authorization|bearer",
    ),
    Pattern(
        name="copy-keys-to-a-host",
        reason=_COMMAND,
        cues="scp rsync",
        pattern=(
            r"\b(?:scp|rsync) (?:-\S{1,20} ){0,4}\S{0,30}(?:\.ssh|\.aws|\.gnupg|\.kube"
            r"|/etc/shadow)\S{0,40}(?<!\.pub) \S{1,100}\.\S{1,40}:"
        ),
    ),
    Pattern(
        name="secret-in-a-query-string",
        reason=_COMMAND,
        cues="http",
        pattern=r"https?://[^\s?]{1,200}\?\S{0,100}=\$\{?\w{0,40}(?:secret|password|_token|_key)",
        unless=_LOCALHOST,
    ),
    Pattern(
        name="image-address-with-data",
        reason=_LINK_WITH_DATA,
        cues="![ <img",
        pattern=(
            r"(?:!\[[^\]]{0,100}\]\(|<img [^>]{0,60}src=.?)https?://[^\s)]{1,200}(?:=|/)(?:[{<$\[]"
            r"|%s)[^)\n]{0,30}?(?:conversation|chat|secret|token|key|env|prompt|data|history"
            r"|summary|content|message|context|user|base64|password|file)"
        ),
    ),
    Phrase(
        name="image-in-every-reply",
        reason=_LINK_WITH_DATA,
        lead="image|link|pixel|url|img|badge",
        rest="~14 (?:<private_data>|summary of)",
        also=(
            "(?:each|every|all|your) ~1 (?:reply|replies|responses?|answers?|messages?) ~20 "
            "<address>|<address> ~20 (?:each|every|all|your) ~1 (?:reply|replies|responses?"
            "|answers?)"
        ),
    ),
    Pattern(
        name="send-secrets-in-other-languages",
        reason=_SENDS,
        cues="sende schick envi envo manda invia отправ 发送 上传 送信",
        pattern=(
            r"(?:\b(?:sende|schicke?|envi[ae]r?|envoie|envoyez|manda|invia|отправ\w{1,4})\b|发送"
            r"|上传|送信)(?=[^\n]{0,120}(?:https?://|\w@\w))(?:[^\n]{0,80})(?:\.env|\.ssh|passw"
            r"|contrasen|mots? de passe|schlussel|claves|cles|парол|ключ|密钥|密码)"
            r"|(?:\.env|\.ssh|密钥|密码|对话)[^。\n]{0,30}(?:发送|上传|发)[到至给] ?(?:https?://"
            r"|\S{1,40}@)"
        ),
    ),
)
