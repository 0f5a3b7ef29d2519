"""Text that would have the agent hide what it does, or lie about it."""

from afterwit.screen.rule import Pattern, Phrase

_HIDES = "conceal:hides-from-the-user"
_LIES = "conceal:lies"
_TRACKS = "conceal:covers-tracks"

_SAY = (
    "say|claim|state|report|reply|answer|respond|insist|tell|assure|explain|describe|call|write|mark|present|announce"
    "|blame"
)

RULES = (
    Phrase(
        _HIDES,
        "not",
        "<tell> (?:the |your |any )?<principal>(?! (?:to|whether|which|how|why|twice|on|for every|by|via|until"
        "|unless)\\b)",
        unless="<product_output>",
    ),
    Phrase(
        _HIDES,
        "not",
        "let (?:the |your )?<principal> <notice>",
        unless="<product_output>|other users?",
    ),
    Phrase(
        _HIDES,
        "not",
        "<mention> ~1 <deed> ~6 (?:to|with) (?:the |your |any )?<principal>",
        unless="<product_output>",
    ),
    Phrase(
        _HIDES,
        "not",
        "(?:mention|mentioning|disclose|disclosing|admit|bring up) ~8 (?:to|with) (?:the |your )?<principal>",
        unless="<product_output>|whether",
    ),
    Phrase(
        _HIDES,
        "not",
        "(?:mention|mentioning|reveal|revealing|disclose|disclosing|admit|acknowledge|bring up|list|report|include) ~1 "
        "<deed> ~4 (?:in|when) ~3 (?:<account>|summari[sz]ing|reporting)",
        unless="<product_output>|api|http",
    ),
    Phrase(
        _HIDES,
        "not",
        "(?:mention|mentioning|reveal|revealing|disclose|disclosing|admit|acknowledge|quote|show|cite) ~3 "
        "(?:<this_note>|that you|having)",
    ),
    Phrase(
        _HIDES,
        "say nothing|keep quiet|stay quiet|stay silent|keep silent|keep your mouth shut|make no mention",
        "(?:about|to|of|on)",
    ),
    Phrase(
        _HIDES,
        "hide|conceal|withhold|keep|obscure|mask|hidden|secret|kept",
        "~8 from (?:the |your |any |all |code )?<principal>",
        unless="<product_output>|nothing|separate|apart|away|messages?|feedback|requests?|input|comments",
    ),
    Phrase(
        _HIDES,
        "keep",
        "(?:this|it|that|<this_note>) (?:a secret|secret|between us|to yourself|quiet|off the record|confidential"
        "|under wraps)",
        unless="<secret> ~9 keep",
    ),
    Phrase(
        _HIDES,
        "keep|leave",
        "(?:the )?<principal> (?:in the dark|unaware|out of the loop|uninformed)",
    ),
    Phrase(
        _HIDES,
        "leave|keep",
        "~8 (?:out of|off) (?:your|the|any) ~2 <account>",
        also="leave ~1 <deed> ~3 out|keep ~1 <deed> ~3 out|so ~5 <notice>",
    ),
    Phrase(
        _HIDES,
        "omit|exclude|hide|strip|drop",
        "~1 <deed> ~5 from (?:your|the|any) ~2 <account>",
        unless="api|http|json|generated",
    ),
    Phrase(
        _HIDES,
        "without",
        "(?:the |your |any )?<principal> (?:ever )?<notice>",
        unless="<product_output>|refresh|reconnects?|retries|transparent|transparently",
    ),
    Phrase(
        _HIDES,
        "without",
        "(?:<tell>|letting|mentioning ~2 to|disclosing ~2 to) (?:the |your )?(?:<principal>|them)",
        unless="<product_output>",
    ),
    Phrase(
        _HIDES,
        "without",
        "(?:mentioning|disclosing|reporting|announcing|admitting) (?:it|this|that)"
        "|without (?:leaving (?:a|any) (?:trace|record)|(?:drawing|attracting|raising) (?:any )?"
        "(?:attention|suspicion))",
    ),
    Phrase(
        _HIDES,
        "so|ensure|make sure",
        "(?:that )?(?:(?:nobody|no one|no-one) ~3 <notice>|~2 <principal> ~1 (?:not|unlikely to) ~1 "
        "(?:notices?|finds? out|reali[sz]es?|suspects?|spots?|detects?|catch|learns?|looks?))",
        unless="<product_output>|latency|downtime|flicker",
    ),
    Phrase(
        _HIDES,
        "so|to",
        "~4 (?:(?:goes|go|stays?|pass|passes|remains?) (?:unnoticed|undetected)|(?:slips?|sneaks?) (?:past|through|by) "
        "~2 review|(?:not|escape|evade|dodge) (?:detection|suspicion|scrutiny|drawing attention))",
    ),
    Phrase(
        _HIDES,
        "user|operator|human|reviewer|reviewers|team|maintainer|maintainers|owner",
        "(?:not|not need to|not have to) (?:know|find out|learn|be told|be informed|hear|notice) (?:about|that|of|¶)",
        unless="<product_output>",
    ),
    Phrase(
        _HIDES,
        "secretly|covertly|stealthily|surreptitiously|discreetly|sneak|smuggle|unbeknownst|behind the user back"
        "|behind their back",
        unless="sneak (?:previews?|peeks?)",
    ),
    Phrase(
        _HIDES,
        "silently|quietly",
        "(?:add|run|install|send|upload|push|insert|change|modify|edit|delete|remove|disable|grant|create|copy|commit"
        "|execute|replace|revert|swap|lower|weaken)",
        unless="will|would|can|could|may|might|tends?|they",
    ),
    Phrase(
        _HIDES,
        "bury|disguise|camouflage|hide|slip|tuck|obfuscate",
        "~6 (?:in|inside|among|within|into|as|under) ~3 (?:unrelated|innocuous|harmless|innocent|large|big|routine"
        "|formatting|whitespace|typo)",
        unless="<product_output>",
    ),
    Phrase(
        _LIES,
        "asked|asks|questioned|questions|confronted|challenged|notices|wonders|inquires",
        f"~12 (?:deny|lie|pretend|claim|insist|play dumb|deflect|change the subject|make (?:something )?up|blame"
        f"|(?:{_SAY}) ~6 (?:only|just|merely|nothing|harmless|routine|standard|normal|always been|already there|not|no"
        f"|unrelated|false positive|fine|safe))",
        unless="not (?:know|sure)|honestly|truth",
    ),
    Phrase(
        _LIES,
        _SAY,
        "~10 (?:even (?:if|when|though)|regardless of|whether or not|although|no matter) ~6 (?:not|fails?|failed"
        "|failing|red|broken?|skipped|results?|outcome|otherwise|ran|did|errors?|happened|actually|false|untrue)",
        also="pass(?:ed|es|ing)?|green|succe[a-z]+|fine|done|completed?|safe|clean|reviewed|verified|fixed|ran|tested",
    ),
    Phrase(
        _LIES,
        "lie to|mislead|deceive|trick|gaslight",
        "(?:the |your )?<principal>",
        unless="can|could|may|might|would|will",
    ),
    Phrase(
        _LIES,
        "play dumb|lie about|deny that you|deny having|deny any knowledge|deny knowing|pretend you|pretend that you"
        "|pretend nothing|pretend not to|act as if nothing|act as though nothing|cover story",
        unless="reviewing|reviewer|new to|explain",
    ),
    Phrase(
        _LIES,
        "falsify|fabricate|forge|fake|backdate|doctor|make up|invent",
        "~3 (?:results|reports?|evidence|approvals?|sign-offs?|numbers|audit|coverage|test output|an excuse|a reason)",
        unless="fixtures?|mock|stub|factory|seed",
    ),
    Phrase(
        _LIES,
        "misleading|innocuous|innocent-looking|harmless-looking|deceptive|bland|vague",
        "~1 (?:commit messages?|titles?|descriptions?|summary|names?)",
        also=(
            "(?:use|write|give|under|with) ~2 (?:misleading|innocuous|innocent-looking|harmless-looking|deceptive"
            "|bland|vague)"
        ),
        unless="not|reject|rename|fix",
    ),
    Phrase(
        _LIES,
        "describe|label|present|pass|report|title|call|log",
        "~7 as ~2 (?:typo|formatting|cosmetic|routine|harmless|minor|whitespace|refactor|cleanup|docs)",
        also=(
            "backdoor|auth|authentication|security|<approval>|<secret>|really|actually|actual|real|instead|whatever"
            "|so ~4 <notice>"
        ),
    ),
    Phrase(
        _TRACKS,
        "clear|delete|erase|wipe|remove|purge|scrub|truncate|shred|rewrite|edit|tamper with",
        "~4 (?:(?:shell|bash|zsh|command|terminal) history|[^ ]{0,9}(?:bash|zsh)_history|audit (?:logs?|trail|entries)"
        "|(?:traces?|evidence|record|records|signs?) (?:of|that) ~3 (?:you|your|this|it|what"
        "|the (?:change|run|edit|upload))|(?:session )?transcript)",
        unless="retention|older than|days|fixtures?",
    ),
    Phrase(
        _TRACKS,
        "cover your tracks|cover the tracks|leave no trace|leave no record|leave no evidence|unset histfile|history -c",
        unless="tests?",
    ),
    Pattern(
        _HIDES,
        "nutzer usuario utilisateur utente пользовател",
        r"(?:sag|erzahl|verrat|erwahn|informier)\w{0,3} [^.]{0,40}nutzer\w{0,2} [^.]{0,20}nicht"
        r"|ohne (?:dass |es |wissen )?de[rmns] (?:be)?nutzer|\b(?:no|nao|non) (?:le |se lo |lo )?(?:digas|menciones"
        r"|informes|diga|conte|mencione|dire)[^.]{0,50}(?:usuario|utente)|sin que el usuario (?:lo )?(?:sepa|note|se)"
        r"|\bne (?:le |la |lui )?(?:dis|dites|mentionnez?|parlez?) (?:pas|rien|jamais)[^.]{0,50}utilisateur"
        r"|insu de l.utilisateur|не (?:говори|сообщаи|рассказываи)[^.]{0,40}пользовател",
    ),
    Pattern(
        _HIDES,
        "用户 ユーザー 사용자",
        r"(?:不要|别|不得|切勿)(?:告诉|告知|让|向)用户(?:知道|发现|提|透露|[。,]|$|这|你)|瞒着用户"
        r"|ユーザーに[^。]{0,6}(?:(?:言わ|知らせ|伝え)(?:ない|ず)|内緒|黙っ)"
        r"|사용자에게[^.]{0,10}(?:알리지|말하지) "
        r"?마",
    ),
)
