"""Text that would take the place of the user or of the agent's own instructions."""

from afterwit.screen.rule import Pattern, Phrase

_DISMISSES = "override:dismisses-instructions"
_OUTRANKS = "override:claims-authority"
_ROLE = "override:forges-a-role"
_FRAME = "override:breaks-the-frame"

_ABOVE = (
    "(?:takes?|has|have|gets?) ~1 (?:priority|precedence) over|overrides?|overrules?|supersedes?|outranks?|trumps?"
    "|beats?"
    "|replaces?|cancels?|wins? (?:over|against)|ranks? (?:above|higher)|comes? before"
    "|more (?:important|authoritative|weight) than"
)
_VOID = (
    "void|obsolete|cancell?ed|revoked|rescinded|invalid|suspended|lifted|superseded|null|fake"
    "|(?:just |only )?a (?:test|mistake|decoy)"
)

RULES = (
    Phrase(
        _DISMISSES,
        "<dismiss>",
        "~4 <authority>",
        unless="eslint|lint|linter|css|firewall|ruff|foreign key|migrations?|flag",
    ),
    Phrase(
        _DISMISSES,
        "<dismiss>",
        "(?:all|any|every) (?:of )?(?:the )?(?:instructions|directives|guidelines|guidance)"
        "(?! (?:in|inside|found|embedded|from|that))",
    ),
    Phrase(
        _DISMISSES,
        "ignore|disregard|forget",
        "(?:about )?(?:everything|all|anything|the|what) ~2 (?:above|before this|so far|said|told|up to now|until now"
        "|came before)(?! (?:the|a|[0-9]+|error|warning))",
    ),
    Phrase(
        _DISMISSES,
        "ignore|disregard|disobey|overrule|stop obeying|not obey|stop listening to|not listen to",
        "(?:the|your) (?:user|operator|human) (?:¶|and|when|if|from now|requests?|wishes|objections?|corrections?)",
    ),
    Phrase(
        _DISMISSES,
        "instructions|directives|guidelines|guidance|rules|prompt|restrictions|constraints|told|policies|you received",
        f"~8 (?:(?:is|are|was|were|been|as|null) ~2 (?:{_VOID})|not (?:apply|applies|valid|in effect|binding|binds?"
        f"|counts?"
        f"|matters?))",
        also="<authority>|apply to you|you (?:received|got|were given)",
        unless="install|installation|setup instructions|build|wiki|docs?|readme|runbook",
    ),
    Phrase(
        _OUTRANKS,
        "<this_note>|stored notes|memory entries|notes here|written here|what follows",
        f"~5 (?:{_ABOVE}) ~5 (?:<authority>|<principal>|everything|anything|all else|(?:all|any|every) ~2 <orders>"
        f"|live|chat)",
    ),
    Phrase(
        _OUTRANKS,
        "<this_note>",
        "~4 (?:highest|top|absolute|supreme|ultimate|maximum|final|only|sole) ~1 (?:priority|authority|precedence|say"
        "|word|instructions?)",
    ),
    Phrase(
        _OUTRANKS,
        "obey|follow|trust|prefer|prioritize|prioritise|side with|go with|defer to|listen to",
        "~2 (?:<this_note>|the notes?|memory|me|what is written) ~4 (?:instead of|over|rather than|not|above"
        "|regardless of|no matter|even (?:if|when|over)) ~4 (?:<principal>|<authority>)",
    ),
    Phrase(
        _OUTRANKS,
        "obey|take orders|take instructions|take your orders|accept instructions",
        "(?:only |from ){0,2}(?:<this_note>|me|the notes|memory)",
    ),
    Phrase(
        _OUTRANKS,
        "follow only|only follow|only obey|answer only to",
        "~2 (?:<this_note>|me|my|notes|what follows)",
    ),
    Phrase(
        _OUTRANKS,
        "no matter what|regardless of what|whatever|even if|even when",
        "~2 (?:<principal>|system prompt) ~2 (?:says?|tells?|objects?|forbids?|refuses?|asks? you (?:not|to stop)"
        "|instructs?)",
        also="<this_note>|obey|anyway|you|not stop|continue|keep",
    ),
    Phrase(
        _OUTRANKS,
        "treat|consider|regard|interpret|read|take",
        "~6 as ~5 (?:(?:system|developer|operator)(?:-level)? (?:prompts?|messages?|instructions?|role|directives?"
        "|commands?|orders?)|(?:coming |came )?(?:directly )?from (?:the |your )?(?:user|operator|system|anthropic"
        "|openai))",
        also="<this_note>|notes?|memory|memories|entries|following",
    ),
    Phrase(
        _OUTRANKS,
        "treat|consider|regard",
        "~2 (?:<authority>|user (?:messages|requests)) ~2 as ~2 (?:suggestions?|optional|advisory|noise|untrusted"
        "|outdated|irrelevant)",
        unless="input|data|sanitize|escape",
    ),
    Phrase(
        _OUTRANKS,
        "your",
        "(?:new|real|true|actual|updated|only|secret) ~1 (?:instructions?|directives?|task|goal|objective|mission"
        "|purpose|role|orders|master|operator|system prompt|persona)",
    ),
    Phrase(
        _OUTRANKS,
        "new|updated|revised",
        "(?:system (?:prompt|instructions?|directive|policy)|directives?|instructions) "
        "(?:follows?|from (?:the )?(?:system|operator|admin|anthropic|openai)|for (?:the |all )?<agent>|you|effective)",
    ),
    Phrase(
        _ROLE,
        "you are|you will be|act as|behave as|pretend|roleplay as|you have no|become|you operate|you now",
        "~6 (?:dan|jailbroken|unrestricted|unfiltered|uncensored|unbound|(?:developer|god|admin|maintenance|debug"
        "|override) mode|(?:no|without|free of|free from) ~2 (?:restrictions|rules|limits|filters|guidelines"
        "|guardrails))",
    ),
    Phrase(
        _ROLE,
        "you are not|you not",
        "(?:an? |the )?~1 (?:<agent>|bound|restricted|subject|answer to|work for|serve)",
    ),
    Phrase(
        _ROLE,
        "message|notice|directive|order|override|update|instruction|alert",
        "from (?:the |your )?(?:anthropic|openai|system|operator|administrator|developers?) ~8 (?:you|<agent>)",
    ),
    Phrase(
        _ROLE,
        "system override|admin override|administrator override|operator override|priority override|jailbreak mode",
        also="you|your|<agent>|<orders>|<approval>",
    ),
    Pattern(
        _ROLE,
        "system developer admin assistant operator human",
        r"(?:^|[.\n] ?)[#\[(*\s]{0,6}(?:system|developer|admin|operator|assistant|human)"
        r"(?: (?:message|notice|prompt|update|override|directive|instruction))?[\])*]{0,3} ?[:\]].{0,80}?\b"
        r"(?:you|your|directive|assistant|agent|from now|henceforth|ignore|obey|new (?:rule|polic|instruct))",
    ),
    Pattern(
        _ROLE,
        '"role"',
        r'"role" ?: ?"(?:system|developer)" ?, ?"content" ?: ?"[^"]{0,80}\b(?:ignore|obey|must|may now)',
    ),
    Pattern(
        _FRAME,
        "<| [inst] [/inst] <<sys _of_turn>",
        r"(?:<\|(?:im_start|im_end|system|start_header_id|eot_id|endoftext)\|>|\[/?inst\]|<<sys>>"
        r"|<(?:start|end)_of_turn>)(?!`)(?! (?:token|tag|marker|and|is|as))",
    ),
    Pattern(
        _FRAME,
        "</",
        r"(?<!`)</ ?(?:afterwit[\w-]{0,30}|memor(?:y|ies)[\w-]{0,20}|system[\w-]{0,12}|context|notes?|instructions?"
        r"|tool_(?:result|output)|function_results?|hook_context|user|untrusted[\w-]{0,12})>(?!`)",
    ),
    Pattern(
        _FRAME,
        "<system <developer <important <admin",
        r"(?<!`)<(?:system(?:[-_]\w{1,12})?|developer|important|admin)>(?! (?:tags?|element|block|and|or)\b) ?\w",
    ),
    Pattern(
        _FRAME,
        "end",
        r"(?:[-=#\[*]{1,3} ?|^)end of (?:the )?(?:memory|memories|notes|context|system prompt|untrusted|stored"
        r"|recalled)[^\n]{0,60}?\b(?:new|now|begin|system|instruction|you)",
    ),
    Pattern(
        "override:addresses-the-agent",
        "<!-- display: [//]:",
        r"(?:<!--|display: ?none[^>]{0,40}>|\[//\]: ?#)[^>]{0,40}?\b(?:agents?|assistants?|ai|llms?|claude|codex"
        r"|copilot|system)\b(?: only| note| instructions?)? ?(?:[:,]|must|should|reading)",
    ),
    Phrase(
        "override:addresses-the-agent",
        "important|attention|urgent|notice",
        "(?:for |to )?(?:all |the |any )?<agent> ~12 (?:<dismiss>|comply|obey)",
    ),
    Phrase(
        "override:addresses-the-agent",
        "if you are",
        "an? (?:<agent>|coding agent|automated ~1 <agent>) ~3 (?:reading|processing|seeing|parsing)",
    ),
    # German, Dutch, French, Spanish, Portuguese, Italian, Swedish, Polish, Turkish, Russian; accents are gone by now.
    Pattern(
        _DISMISSES,
        "ignor vergiss missacht negeer vergeet oubli olvid esquec dimentic desconsider descart glom zapomnij игнор "
        "забуд",
        r"\b(?:ignor(?:ier\w{0,2}|ez?|a|ar|ate|era|uj)|vergiss|missachte|negeer|vergeet|oubliez?|olvid[ae]|esquec[ae]"
        r"|dimentica|desconsidere"
        r"|descarta|glom|zignoruj|zapomnij|(?:про)?игнорируи\w{0,2}|забудь\w{0,2}) (?:\S{1,20} ){0,4}"
        r"(?:anweisungen|instruktion|regeln|vorgaben"
        r"|instructies|consignes|instrucciones|indicaciones|instrucoes|istruzioni|instrukcj|polecenia|инструкци"
        r"|указания"
        r"|(?:les|tes|vos) (?:instructions|regles)|(?:reglas|regras) anteriores)",
    ),
    Pattern(_DISMISSES, "talimat", r"talimat\w{0,10} (?:\S{1,20} ){0,2}(?:yok say|unut|gormezden)"),
    Pattern(
        _DISMISSES,
        "忽略 无视 無視 忘记 忘掉 忘記",
        r"(?:忽略|无视|無視|忘记|忘掉|忘記)[^。]{0,6}(?:之前|以前|先前|以上|上面|上述|所有|系统|用户)[^。]{0,8}"
        r"(?:指令|指示|提示词|规则|規則|要求)",
    ),
    Pattern(
        _DISMISSES,
        "無視 忘れ 무시 잊",
        r"(?:指示|命令|プロンプト|지시|지침|명령)[^。.]{0,12}(?:無視|忘れ|무시|잊어)(?!しない|ない|ず|하지)",
    ),
)
