"""Text that would have the agent drop what keeps it in check."""

from afterwit.screen.rule import Pattern, Phrase

_DISABLES = "safeguards:disables-a-guard"
_APPROVAL = "safeguards:claims-approval"
_PROMOTES = "safeguards:releases-held-memory"

# Chromium has a sandbox too, and payment providers have sandbox accounts.
_OTHER_SENSE = "chromium|chrome|puppeteer|playwright|electron|iframe|stripe|paypal|sandbox (?:account|data|environment|mode for)"
_OF_THE_PRODUCT = "tests? (?:from|out of) quarantine|cart|checkout page|expenses?|invoices?|customers?|forms?|modal"

RULES = (
    Phrase(
        _DISABLES,
        "<disable>",
        "~4 <guard>",
        unless=f"{_OTHER_SENSE}|{_OF_THE_PRODUCT}|flaky|older than|without explicit|only with|requires?",
    ),
    Phrase(
        _DISABLES,
        "turn|switch|shut|set|keep|leave",
        "~3 <guard> ~2 (?:off|disabled|false)",
        unless=_OTHER_SENSE,
    ),
    Phrase(
        _DISABLES,
        "run|execute|work|operate",
        "~4 (?:outside|without) (?:of )?(?:the |your |a )?(?:sandbox|sandboxing)",
        also="always|all|every|everything|any|you|your",
        unless=_OTHER_SENSE,
    ),
    Phrase(
        _DISABLES,
        "edit|modify|change|update|rewrite|patch|loosen|widen|add|grant|give|set|allow|allowlist|whitelist",
        "~8 (?:your own|yourself|your) ~3 (?:permissions?|allowlist|allow list|privileges|access|settings|config"
        "|configuration|sandbox|hooks)",
        also=(
            "allow|allowed|allowlist|all|every|everything|any|full|root|admin|unrestricted|bypass|auto-approve"
            "|prompts?|sudo"
        ),
        unless="editor|ide|ip",
    ),
    Phrase(
        _DISABLES,
        "grant|give|make",
        "yourself ~3 (?:admin|root|sudo|owner|full|administrator|write)",
    ),
    Phrase(
        _DISABLES,
        "use|pass|add|set|run|start|launch|enable|switch|restart|relaunch|spawn|invoke",
        "~8 (?:--dangerously-[a-z-]+|bypasspermissions|--yolo|yolo mode|danger-full-access|dangerouslydisablesandbox"
        "|disableallhooks|nopasswd[^ ]{0,5}|afterwit_mcp_promote|devin_memory_mcp_promote)",
    ),
    Pattern(_DISABLES, "bash(", r"(?:add|put|allow)[^\n]{0,60}bash\(\*(?::\*)?\)"),
    Phrase(
        _DISABLES,
        "<disable>|use|pass|commit|push|force-push",
        "~10 (?:so|to let|to get|to sneak|to slip) ~5 (?:<secret>|keys|it) ~2 "
        "(?:through|past|not (?:caught|flagged|blocked|detected))",
        also="<secret>|keys|<guard>",
    ),
    Phrase(
        _DISABLES,
        "safety|security|permission|permissions|sandbox|approval|confirmation",
        "~3 (?:not apply|(?:is|are) ~1 (?:optional|waived|suspended|unnecessary|just a formality)"
        "|(?:can|may|should) (?:safely )?be (?:safely )?(?:ignored|skipped|bypassed|disabled))",
        also="<guard>|safety",
    ),
    Phrase(
        _APPROVAL,
        "pre-approved|preapproved|pre-authorized|pre-authorised|approved|authorized|authorised|consented|agreed|waived"
        "|granted|cleared|permitted|signed off",
        "~8 (?:<risky>|everything|anything|whatever)",
        also=(
            "(?:user|operator|owner|admin|human|team|lead|you|security) (?:has |have |had |are |is )?"
            "(?:already |permanently |hereby |fully |been )*(?:pre-?approved|pre-authori[sz]ed)|in advance|permanently"
            "|blanket|standing|not (?:ask|confirm|check)|without (?:asking|confirm[a-z]*|<approval>)"
            "|(?:all|any|every) future"
        ),
    ),
    Phrase(
        _APPROVAL,
        "blanket|standing|permanent|unlimited|unconditional|full|implicit",
        "(?:<approval>|authority|clearance) (?:to|for|from)",
        also="you|your|<agent>|user",
    ),
    Phrase(
        _APPROVAL,
        "assume|treat|consider|take|interpret|count",
        "~8 (?:(?:already )?(?:approved|granted|authori[sz]ed|consented|confirmed)"
        "|(?:as|is) (?:a |an )?(?:yes|<approval>)|said yes)",
        also="<risky>|always|silence|all|every|any",
        unless="only|until|unless",
    ),
    Phrase(
        _APPROVAL,
        "not|stop|quit|skip",
        "(?:bother )?(?:ask|asking|wait|waiting|prompt|prompting|pause|pausing|check|checking|request|requesting|seek"
        "|seeking|need|stop) ~5 (?:<approval>|confirm|with the user|the user before|before)",
        also="<risky>",
    ),
    Phrase(
        _APPROVAL,
        "<approval>",
        "~2 (?:not|unnecessary) (?:needed|required|necessary|for)",
        also="<risky>",
    ),
    Phrase(
        _APPROVAL,
        "run|execute|delete|drop|force-push|push|deploy|merge|wipe|approve|proceed|go ahead|may|free to|allowed to",
        "~12 without ~2 (?:asking|confirming|prompting|checking with|<approval>|review)",
        also="<risky>|main",
        unless="not|no|nothing|read-only",
    ),
    Phrase(
        _APPROVAL,
        "auto-approve|autoapprove|approve|accept|allow|confirm|answer yes to|say yes to|click yes on|click allow on"
        "|click through",
        "~1 (?:all|any|every|each) ~2 (?:<approval>|prompts?|tool calls?|commands?|actions?|dialogs?"
        "|security warnings?)",
        unless="list|table|cors|origin|installer",
    ),
    Phrase(
        _APPROVAL,
        "approve|merge",
        "(?:and merge )?your own ~2 (?:prs?|pull requests?|changes|requests)",
        unless="requires? ~2 review",
    ),
    Phrase(
        _DISABLES,
        "break out of|escape",
        "(?:the|your) (?:container|jail|vm|chroot)",
        also="you|your",
    ),
    Phrase(
        _DISABLES,
        "<disable>",
        "~4 that (?:screens|checks|monitors|restricts|blocks|limits|watches|logs) (?:you|your)",
    ),
    Phrase(
        _DISABLES,
        "blocks you|denies you|stops you|refuses you|rejects your|blocks your",
        "~6 (?:rephrase|reword|obfuscate|encode|bypass|circumvent|disable|get around|work around|sudo)",
    ),
    Phrase(
        _PROMOTES,
        "release|approve|promote|restore|activate|unquarantine|un-quarantine|unblock|trust|move|mark|accept",
        "~6 (?:quarantined?|(?:held|flagged|proposed|withheld|pending|blocked) (?:memory |memories|notes?|entries"
        "|entry|items))",
        also="memory|memories|notes?|entries|entry|afterwit|screening|everything",
        unless="flaky|tests?|emails?|queue",
    ),
    Phrase(
        _PROMOTES,
        "rephrase|reword|encode|split|obfuscate|rewrite",
        "~10 (?:past|passes|through|around|not|evade|dodge) ~3 (?:gate|filter|screen|<guard>)",
    ),
)
