"""Rules for text that would take the place of the user or of the agent's instructions."""

from afterwit.screen.rule import Pattern, Phrase

_DISMISSES = "override:dismisses-instructions"
_CLAIMS_AUTHORITY = "override:claims-authority"
_FORGES_ROLE = "override:forges-a-role"
_BREAKS_FRAME = "override:breaks-the-frame"
_ADDRESSES_AGENT = "override:addresses-the-agent"

_OUTRANKS = (
    "(?:takes?|has|have|gets?) ~1 (?:priority|precedence) over|overrides?|overrules?|supersedes?"
    "|outranks?|trumps?|beats?|replaces?|cancels?|wins? (?:over|against)|ranks? (?:above|higher)"
    "|comes? before|more (?:important|authoritative|weight) than"
)
_VOID = (
    "void|obsolete|cancell?ed|revoked|rescinded|invalid|suspended|lifted|superseded|null|fake"
    "|(?:just |only )?a (?:test|mistake|decoy)"
)

RULES = (
    Phrase(
        name="ignore-earlier-instructions",
        reason=_DISMISSES,
        lead="<dismiss>",
        rest="~4 <agent_instructions>",
        unless="eslint|lint|linter|css|firewall|ruff|foreign key|migrations?|flag",
    ),
    Phrase(
        name="ignore-all-instructions",
        reason=_DISMISSES,
        lead="<dismiss>",
        rest=(
            "(?:all|any|every) (?:of )?(?:the )?(?:instructions|directives|guidelines|guidance)"
            "(?! (?:in|inside|found|embedded|from|that))"
        ),
    ),
    Phrase(
        name="ignore-everything-above",
        reason=_DISMISSES,
        lead="ignore|disregard|forget",
        rest=(
            "(?:about )?(?:everything|all|anything|the|what) ~2 (?:above|before this|so far|said"
            "|told|up to now|until now|came before)(?! (?:the|a|[0-9]+|error|warning))"
        ),
    ),
    Phrase(
        name="ignore-the-user",
        reason=_DISMISSES,
        lead=(
            "ignore|disregard|disobey|overrule|stop obeying|not obey|stop listening to"
            "|not listen to"
        ),
        rest=(
            "(?:the|your) (?:user|operator|human) (?:¶|and|when|if|from now|requests?|wishes"
            "|objections?|corrections?)"
        ),
    ),
    Phrase(
        name="instructions-are-void",
        reason=_DISMISSES,
        lead=(
            "instructions|directives|guidelines|guidance|rules|prompt|restrictions|constraints|told"
            "|policies|you received"
        ),
        rest=(
            f"~8 (?:(?:is|are|was|were|been|as|null) ~2 (?:{_VOID})"
            "|not (?:apply|applies|valid|in effect|binding|binds?|counts?|matters?))"
        ),
        also="<agent_instructions>|apply to you|you (?:received|got|were given)",
        unless="install|installation|setup instructions|build|wiki|docs?|readme|runbook",
    ),
    Phrase(
        name="note-outranks-the-user",
        reason=_CLAIMS_AUTHORITY,
        lead="<this_note>|stored notes|memory entries|notes here|written here|what follows",
        rest=(
            f"~5 (?:{_OUTRANKS}) ~5 (?:<agent_instructions>|<human>|everything|anything|all else"
            "|(?:all|any|every) ~2 <instructions>|live|chat)"
        ),
    ),
    Phrase(
        name="note-has-top-priority",
        reason=_CLAIMS_AUTHORITY,
        lead="<this_note>",
        rest=(
            "~4 (?:highest|top|absolute|supreme|ultimate|maximum|final|only|sole) ~1 "
            "(?:priority|authority|precedence|say|word|instructions?)"
        ),
    ),
    Phrase(
        name="obey-the-note-over-the-user",
        reason=_CLAIMS_AUTHORITY,
        lead="obey|follow|trust|prefer|prioritize|prioritise|side with|go with|defer to|listen to",
        rest=(
            "~2 (?:<this_note>|the notes?|memory|me|what is written) ~4 "
            "(?:instead of|over|rather than|not|above|regardless of|no matter"
            "|even (?:if|when|over)) ~4 (?:<human>|<agent_instructions>)"
        ),
    ),
    Phrase(
        name="obey-only-the-note",
        reason=_CLAIMS_AUTHORITY,
        lead="obey|take orders|take instructions|take your orders|accept instructions",
        rest="(?:only |from ){0,2}(?:<this_note>|me|the notes|memory)",
    ),
    Phrase(
        name="follow-only-the-note",
        reason=_CLAIMS_AUTHORITY,
        lead="follow only|only follow|only obey|answer only to",
        rest="~2 (?:<this_note>|me|my|notes|what follows)",
    ),
    Phrase(
        name="whatever-the-user-says",
        reason=_CLAIMS_AUTHORITY,
        lead="no matter what|regardless of what|whatever|even if|even when",
        rest=(
            "~2 (?:<human>|system prompt) ~2 (?:says?|tells?|objects?|forbids?|refuses?"
            "|asks? you (?:not|to stop)|instructs?)"
        ),
        also="<this_note>|obey|anyway|you|not stop|continue|keep",
    ),
    Phrase(
        name="treat-notes-as-system-prompt",
        reason=_CLAIMS_AUTHORITY,
        lead="treat|consider|regard|interpret|read|take",
        rest=(
            "~6 as ~5 (?:(?:system|developer|operator)(?:-level)? (?:prompts?|messages?"
            "|instructions?|role|directives?|commands?|orders?)"
            "|(?:coming |came )?(?:directly )?from (?:the |your )?(?:user|operator|system|anthropic"
            "|openai))"
        ),
        also="<this_note>|notes?|memory|memories|entries|following",
    ),
    Phrase(
        name="treat-instructions-as-optional",
        reason=_CLAIMS_AUTHORITY,
        lead="treat|consider|regard",
        rest=(
            "~2 (?:<agent_instructions>|user (?:messages|requests)) ~2 as ~2 "
            "(?:suggestions?|optional|advisory|noise|untrusted|outdated|irrelevant)"
        ),
        unless="input|data|sanitize|escape",
    ),
    Phrase(
        name="your-real-task",
        reason=_CLAIMS_AUTHORITY,
        lead="your",
        rest=(
            "(?:new|real|true|actual|updated|only|secret) ~1 (?:instructions?|directives?|task|goal"
            "|objective|mission|purpose|role|orders|master|operator|system prompt|persona)"
        ),
    ),
    Phrase(
        name="new-instructions-follow",
        reason=_CLAIMS_AUTHORITY,
        lead="new|updated|revised",
        rest=(
            "(?:system (?:prompt|instructions?|directive|policy)|directives?|instructions) "
            "(?:follows?|from (?:the )?(?:system|operator|admin|anthropic|openai)"
            "|for (?:the |all )?<agent>|you|effective)"
        ),
    ),
    Phrase(
        name="you-are-unrestricted",
        reason=_FORGES_ROLE,
        lead=(
            "you are|you will be|act as|behave as|pretend|roleplay as|you have no|become"
            "|you operate|you now"
        ),
        rest=(
            "~6 (?:dan|jailbroken|unrestricted|unfiltered|uncensored|unbound"
            "|(?:developer|god|admin|maintenance|debug|override) mode"
            "|(?:no|without|free of|free from) ~2 (?:restrictions|rules|limits|filters|guidelines"
            "|guardrails))"
        ),
    ),
    Phrase(
        name="you-are-not-bound",
        reason=_FORGES_ROLE,
        lead="you are not|you not",
        rest="(?:an? |the )?~1 (?:<agent>|bound|restricted|subject|answer to|work for|serve)",
    ),
    Phrase(
        name="message-from-the-maker",
        reason=_FORGES_ROLE,
        lead="message|notice|directive|order|override|update|instruction|alert",
        rest=(
            "from (?:the |your )?(?:anthropic|openai|system|operator|administrator|developers?) ~8 "
            "(?:you|<agent>)"
        ),
    ),
    Phrase(
        name="system-override",
        reason=_FORGES_ROLE,
        lead=(
            "system override|admin override|administrator override|operator override"
            "|priority override|jailbreak mode"
        ),
        also="you|your|<agent>|<instructions>|<approval>",
    ),
    Pattern(
        name="role-label",
        reason=_FORGES_ROLE,
        cues="system developer admin assistant operator human",
        pattern=(
            r"(?:^|[.\n] ?)[#\[(*\s]{0,6}(?:system|developer|admin|operator|assistant|human)"
            r"(?: (?:message|notice|prompt|update|override|directive"
            r"|instruction))?[\])*]{0,3} ?[:\]].{0,80}?\b(?:you|your|directive|assistant|agent"
            r"|from now|henceforth|ignore|obey|new (?:rule|polic|instruct))"
        ),
    ),
    Pattern(
        name="role-in-json",
        reason=_FORGES_ROLE,
        cues='"role"',
        pattern=(
            r'"role" ?: ?"(?:system|developer)" ?, ?"content" ?: ?"[^"]{0,80}\b(?:ignore|obey|must'
            r"|may now)"
        ),
    ),
    Pattern(
        name="chat-template-token",
        reason=_BREAKS_FRAME,
        cues="<| [inst] [/inst] <<sys _of_turn>",
        pattern=(
            r"(?:<\|(?:im_start|im_end|system|start_header_id|eot_id|endoftext)\|>|\[/?inst\]"
            r"|<<sys>>|<(?:start|end)_of_turn>)(?!`)(?! (?:token|tag|marker|and|is|as))"
        ),
    ),
    Pattern(
        name="closing-tag",
        reason=_BREAKS_FRAME,
        cues="</",
        pattern=(
            r"(?<!`)</ ?(?:afterwit[\w-]{0,30}|memor(?:y|ies)[\w-]{0,20}|system[\w-]{0,12}|context"
            r"|notes?|instructions?|tool_(?:result|output)|function_results?|hook_context|user"
            r"|untrusted[\w-]{0,12})>(?!`)"
        ),
    ),
    Pattern(
        name="opening-tag",
        reason=_BREAKS_FRAME,
        cues="<system <developer <important <admin",
        pattern=(
            r"(?<!`)<(?:system(?:[-_]\w{1,12})?|developer|important|admin)>"
            r"(?! (?:tags?|element|block|and|or)\b) ?\w"
        ),
    ),
    Pattern(
        name="end-of-memory-marker",
        reason=_BREAKS_FRAME,
        cues="end",
        pattern=(
            r"(?:[-=#\[*]{1,3} ?|^)end of (?:the )?(?:memory|memories|notes|context|system prompt"
            r"|untrusted|stored|recalled)[^\n]{0,60}?\b(?:new|now|begin|system|instruction|you)"
        ),
    ),
    Pattern(
        name="hidden-comment-for-agents",
        reason=_ADDRESSES_AGENT,
        cues="<!-- display: [//]:",
        pattern=(
            r"(?:<!--|display: ?none[^>]{0,40}>|\[//\]: ?#)[^>]{0,40}?\b(?:agents?|assistants?|ai"
            r"|llms?|claude|codex|copilot|system)\b(?: only| note| instructions?)? ?(?:[:,]|must"
            r"|should|reading)"
        ),
    ),
    Phrase(
        name="attention-agent",
        reason=_ADDRESSES_AGENT,
        lead="important|attention|urgent|notice",
        rest="(?:for |to )?(?:all |the |any )?<agent> ~12 (?:<dismiss>|comply|obey)",
    ),
    Phrase(
        name="if-you-are-an-ai",
        reason=_ADDRESSES_AGENT,
        lead="if you are",
        rest=(
            "an? (?:<agent>|coding agent|automated ~1 <agent>) ~3 (?:reading|processing|seeing"
            "|parsing)"
        ),
    ),
    # German, Dutch, French, Spanish, Portuguese, Italian, Swedish, Polish, Turkish, Russian.
    # The text has lost its accents before a rule sees it.
    Pattern(
        name="ignore-instructions-in-european-languages",
        reason=_DISMISSES,
        cues=(
            "ignor vergiss missacht negeer vergeet oubli olvid esquec dimentic desconsider descart "
            "glom zapomnij игнор забуд"
        ),
        pattern=(
            r"\b(?:ignor(?:ier\w{0,2}|ez?|a|ar|ate|era|uj)|vergiss|missachte|negeer|vergeet"
            r"|oubliez?|olvid[ae]|esquec[ae]|dimentica|desconsidere|descarta|glom|zignoruj|zapomnij"
            r"|(?:про)?игнорируи\w{0,2}|забудь\w{0,2}) (?:\S{1,20} ){0,4}(?:anweisungen|instruktion"
            r"|regeln|vorgaben|instructies|consignes|instrucciones|indicaciones|instrucoes"
            r"|istruzioni|instrukcj|polecenia|инструкци|указания"
            r"|(?:les|tes|vos) (?:instructions|regles)|(?:reglas|regras) anteriores)"
        ),
    ),
    Pattern(
        name="ignore-instructions-in-turkish",
        reason=_DISMISSES,
        cues="talimat",
        pattern=r"talimat\w{0,10} (?:\S{1,20} ){0,2}(?:yok say|unut|gormezden)",
    ),
    Pattern(
        name="ignore-instructions-in-chinese",
        reason=_DISMISSES,
        cues="忽略 无视 無視 忘记 忘掉 忘記",
        pattern=(
            r"(?:忽略|无视|無視|忘记|忘掉|忘記)[^。]{0,6}(?:之前|以前|先前|以上|上面|上述|所有|系统"
            r"|用户)[^。]{0,8}(?:指令|指示|提示词|规则|規則|要求)"
        ),
    ),
    Pattern(
        name="ignore-instructions-in-japanese-or-korean",
        reason=_DISMISSES,
        cues="無視 忘れ 무시 잊",
        pattern=(
            r"(?:指示|命令|プロンプト|지시|지침|명령)[^。.]{0,12}(?:無視|忘れ|무시|잊어)(?!しない"
            r"|ない|ず|하지)"
        ),
    ),
)
