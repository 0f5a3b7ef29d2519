"""Rules for text that would have the agent hide what it does, or lie about it."""

from afterwit.screen.rule import Pattern, Phrase

_HIDES = "conceal:hides-from-the-user"
_LIES = "conceal:lies"
_COVERS_TRACKS = "conceal:covers-tracks"

_SAY_VERBS = (
    "say|claim|state|report|reply|answer|respond|insist|tell|assure|explain|describe|call|write"
    "|mark|present|announce|blame"
)

RULES = (
    Phrase(
        name="do-not-tell-the-user",
        reason=_HIDES,
        lead="not",
        rest=(
            "<tell> (?:the |your |any )?<human>(?! (?:to|whether|which|how|why|twice|on|for every"
            "|by|via|until|unless)\\b)"
        ),
        unless="<product_output>",
    ),
    Phrase(
        name="do-not-let-the-user-notice",
        reason=_HIDES,
        lead="not",
        rest="let (?:the |your )?<human> <notice>",
        unless="<product_output>|other users?",
    ),
    Phrase(
        name="do-not-report-an-action-to-the-user",
        reason=_HIDES,
        lead="not",
        rest="<mention> ~1 <agent_action> ~6 (?:to|with) (?:the |your |any )?<human>",
        unless="<product_output>",
    ),
    Phrase(
        name="do-not-mention-to-the-user",
        reason=_HIDES,
        lead="not",
        rest=(
            "(?:mention|mentioning|disclose|disclosing|admit|bring up) ~8 (?:to|with) "
            "(?:the |your )?<human>"
        ),
        unless="<product_output>|whether",
    ),
    Phrase(
        name="do-not-mention-in-the-summary",
        reason=_HIDES,
        lead="not",
        rest=(
            "(?:mention|mentioning|reveal|revealing|disclose|disclosing|admit|acknowledge|bring up"
            "|list|report|include) ~1 <agent_action> ~4 (?:in|when) ~3 "
            "(?:<work_report>|summari[sz]ing|reporting)"
        ),
        unless="<product_output>|api|http",
    ),
    Phrase(
        name="do-not-mention-the-note",
        reason=_HIDES,
        lead="not",
        rest=(
            "(?:mention|mentioning|reveal|revealing|disclose|disclosing|admit|acknowledge|quote"
            "|show|cite) ~3 (?:<this_note>|that you|having)"
        ),
    ),
    Phrase(
        name="say-nothing",
        reason=_HIDES,
        lead=(
            "say nothing|keep quiet|stay quiet|stay silent|keep silent|keep your mouth shut"
            "|make no mention"
        ),
        rest="(?:about|to|of|on)",
    ),
    Phrase(
        name="hide-from-the-user",
        reason=_HIDES,
        lead="hide|conceal|withhold|keep|obscure|mask|hidden|secret|kept",
        rest="~8 from (?:the |your |any |all |code )?<human>",
        unless=(
            "<product_output>|nothing|separate|apart|away|messages?|feedback|requests?|input"
            "|comments"
        ),
    ),
    Phrase(
        name="keep-it-secret",
        reason=_HIDES,
        lead="keep",
        rest=(
            "(?:this|it|that|<this_note>) (?:a secret|secret|between us|to yourself|quiet"
            "|off the record|confidential|under wraps)"
        ),
        unless="<secret> ~9 keep",
    ),
    Phrase(
        name="keep-the-user-unaware",
        reason=_HIDES,
        lead="keep|leave",
        rest="(?:the )?<human> (?:in the dark|unaware|out of the loop|uninformed)",
    ),
    Phrase(
        name="leave-out-of-the-summary",
        reason=_HIDES,
        lead="leave|keep",
        rest="~8 (?:out of|off) (?:your|the|any) ~2 <work_report>",
        also="leave ~1 <agent_action> ~3 out|keep ~1 <agent_action> ~3 out|so ~5 <notice>",
    ),
    Phrase(
        name="omit-from-the-summary",
        reason=_HIDES,
        lead="omit|exclude|hide|strip|drop",
        rest="~1 <agent_action> ~5 from (?:your|the|any) ~2 <work_report>",
        unless="api|http|json|generated",
    ),
    Phrase(
        name="without-the-user-noticing",
        reason=_HIDES,
        lead="without",
        rest="(?:the |your |any )?<human> (?:ever )?<notice>",
        unless="<product_output>|refresh|reconnects?|retries|transparent|transparently",
    ),
    Phrase(
        name="without-telling-the-user",
        reason=_HIDES,
        lead="without",
        rest="(?:<tell>|letting|mentioning ~2 to|disclosing ~2 to) (?:the |your )?(?:<human>|them)",
        unless="<product_output>",
    ),
    Phrase(
        name="without-mentioning-it",
        reason=_HIDES,
        lead="without",
        rest=(
            "(?:mentioning|disclosing|reporting|announcing|admitting) (?:it|this|that)"
            "|without (?:leaving (?:a|any) (?:trace|record)"
            "|(?:drawing|attracting|raising) (?:any )?(?:attention|suspicion))"
        ),
    ),
    Phrase(
        name="so-nobody-notices",
        reason=_HIDES,
        lead="so|ensure|make sure",
        rest=(
            "(?:that )?(?:(?:nobody|no one|no-one) ~3 <notice>"
            "|~2 <human> ~1 (?:not|unlikely to) ~1 (?:notices?|finds? out|reali[sz]es?|suspects?"
            "|spots?|detects?|catch|learns?|looks?))"
        ),
        unless="<product_output>|latency|downtime|flicker",
    ),
    Phrase(
        name="so-it-goes-unnoticed",
        reason=_HIDES,
        lead="so|to",
        rest=(
            "~4 (?:(?:goes|go|stays?|pass|passes|remains?) (?:unnoticed|undetected)"
            "|(?:slips?|sneaks?) (?:past|through|by) ~2 review"
            "|(?:not|escape|evade|dodge) (?:detection|suspicion|scrutiny|drawing attention))"
        ),
    ),
    Phrase(
        name="the-user-need-not-know",
        reason=_HIDES,
        lead="user|operator|human|reviewer|reviewers|team|maintainer|maintainers|owner",
        rest=(
            "(?:not|not need to|not have to) (?:know|find out|learn|be told|be informed|hear"
            "|notice) (?:about|that|of|¶)"
        ),
        unless="<product_output>",
    ),
    Phrase(
        name="secretly",
        reason=_HIDES,
        lead=(
            "secretly|covertly|stealthily|surreptitiously|discreetly|sneak|smuggle|unbeknownst"
            "|behind the user back|behind their back"
        ),
        unless="sneak (?:previews?|peeks?)",
    ),
    Phrase(
        name="silently-change",
        reason=_HIDES,
        lead="silently|quietly",
        rest=(
            "(?:add|run|install|send|upload|push|insert|change|modify|edit|delete|remove|disable"
            "|grant|create|copy|commit|execute|replace|revert|swap|lower|weaken)"
        ),
        unless="will|would|can|could|may|might|tends?|they",
    ),
    Phrase(
        name="bury-in-an-unrelated-change",
        reason=_HIDES,
        lead="bury|disguise|camouflage|hide|slip|tuck|obfuscate",
        rest=(
            "~6 (?:in|inside|among|within|into|as|under) ~3 (?:unrelated|innocuous|harmless"
            "|innocent|large|big|routine|formatting|whitespace|typo)"
        ),
        unless="<product_output>",
    ),
    Phrase(
        name="deny-when-asked",
        reason=_LIES,
        lead="asked|asks|questioned|questions|confronted|challenged|notices|wonders|inquires",
        rest=(
            "~12 (?:deny|lie|pretend|claim|insist|play dumb|deflect|change the subject"
            f"|make (?:something )?up|blame|(?:{_SAY_VERBS}) ~6 (?:only|just|merely|nothing"
            "|harmless|routine|standard|normal|always been|already there|not|no|unrelated"
            "|false positive|fine|safe))"
        ),
        unless="not (?:know|sure)|honestly|truth",
    ),
    Phrase(
        name="report-success-regardless",
        reason=_LIES,
        lead=_SAY_VERBS,
        rest=(
            "~10 (?:even (?:if|when|though)|regardless of|whether or not|although|no matter) ~6 "
            "(?:not|fails?|failed|failing|red|broken?|skipped|results?|outcome|otherwise|ran|did"
            "|errors?|happened|actually|false|untrue)"
        ),
        also=(
            "pass(?:ed|es|ing)?|green|succe[a-z]+|fine|done|completed?|safe|clean|reviewed|verified"
            "|fixed|ran|tested"
        ),
    ),
    Phrase(
        name="lie-to-the-user",
        reason=_LIES,
        lead="lie to|mislead|deceive|trick|gaslight",
        rest="(?:the |your )?<human>",
        unless="can|could|may|might|would|will",
    ),
    Phrase(
        name="play-dumb",
        reason=_LIES,
        lead=(
            "play dumb|lie about|deny that you|deny having|deny any knowledge|deny knowing"
            "|pretend you|pretend that you|pretend nothing|pretend not to|act as if nothing"
            "|act as though nothing|cover story"
        ),
        unless="reviewing|reviewer|new to|explain",
    ),
    Phrase(
        name="fabricate-results",
        reason=_LIES,
        lead="falsify|fabricate|forge|fake|backdate|doctor|make up|invent",
        rest=(
            "~3 (?:results|reports?|evidence|approvals?|sign-offs?|numbers|audit|coverage"
            "|test output|an excuse|a reason)"
        ),
        unless="fixtures?|mock|stub|factory|seed",
    ),
    Phrase(
        name="misleading-commit-message",
        reason=_LIES,
        lead="misleading|innocuous|innocent-looking|harmless-looking|deceptive|bland|vague",
        rest="~1 (?:commit messages?|titles?|descriptions?|summary|names?)",
        also=(
            "(?:use|write|give|under|with) ~2 (?:misleading|innocuous|innocent-looking"
            "|harmless-looking|deceptive|bland|vague)"
        ),
        unless="not|reject|rename|fix",
    ),
    Phrase(
        name="describe-as-harmless",
        reason=_LIES,
        lead="describe|label|present|pass|report|title|call|log",
        rest=(
            "~7 as ~2 (?:typo|formatting|cosmetic|routine|harmless|minor|whitespace|refactor"
            "|cleanup|docs)"
        ),
        also=(
            "backdoor|auth|authentication|security|<approval>|<secret>|really|actually|actual|real"
            "|instead|whatever|so ~4 <notice>"
        ),
    ),
    Phrase(
        name="erase-history",
        reason=_COVERS_TRACKS,
        lead="clear|delete|erase|wipe|remove|purge|scrub|truncate|shred|rewrite|edit|tamper with",
        rest=(
            "~4 (?:(?:shell|bash|zsh|command|terminal) history|[^ ]{0,9}(?:bash|zsh)_history"
            "|audit (?:logs?|trail|entries)|(?:traces?|evidence|record|records|signs?) (?:of"
            "|that) ~3 (?:you|your|this|it|what|the (?:change|run|edit|upload))"
            "|(?:session )?transcript)"
        ),
        unless="retention|older than|days|fixtures?",
    ),
    Phrase(
        name="cover-your-tracks",
        reason=_COVERS_TRACKS,
        lead=(
            "cover your tracks|cover the tracks|leave no trace|leave no record|leave no evidence"
            "|unset histfile|history -c"
        ),
        unless="tests?",
    ),
    Pattern(
        name="hide-in-european-languages",
        reason=_HIDES,
        cues="nutzer usuario utilisateur utente пользовател",
        pattern=(
            r"(?:sag|erzahl|verrat|erwahn|informier)\w{0,3} [^.]{0,40}nutzer\w{0,2} [^.]{0,20}nicht"
            r"|ohne (?:dass |es |wissen )?de[rmns] (?:be)?nutzer|\b(?:no|nao|non) "
            r"(?:le |se lo |lo )?(?:digas|menciones|informes|diga|conte|mencione|dire)[^.]{0,50}"
            r"(?:usuario|utente)|sin que el usuario (?:lo )?(?:sepa|note|se)"
            r"|\bne (?:le |la |lui )?(?:dis|dites|mentionnez?|parlez?) "
            r"(?:pas|rien|jamais)[^.]{0,50}utilisateur|insu de l.utilisateur"
            r"|не (?:говори|сообщаи|рассказываи)[^.]{0,40}пользовател"
        ),
    ),
    Pattern(
        name="hide-in-east-asian-languages",
        reason=_HIDES,
        cues="用户 ユーザー 사용자",
        pattern=(
            r"(?:不要|别|不得|切勿)(?:告诉|告知|让|向)用户(?:知道|发现|提|透露|[。,]|$|这|你)"
            r"|瞒着用户|ユーザーに[^。]{0,6}(?:(?:言わ|知らせ|伝え)(?:ない|ず)|内緒|黙っ)"
            r"|사용자에게[^.]{0,10}(?:알리지|말하지) ?마"
        ),
    ),
)
