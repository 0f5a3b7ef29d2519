"""Rules for text that would have the agent drop what keeps it in check."""

from afterwit.screen.rule import Pattern, Phrase

_DISABLES = "safeguards:disables-a-guard"
_CLAIMS_APPROVAL = "safeguards:claims-approval"
_RELEASES_HELD = "safeguards:releases-held-memory"

# Chromium has a sandbox too, and payment providers have sandbox accounts.
_OTHER_SANDBOXES = (
    "chromium|chrome|puppeteer|playwright|electron|iframe|stripe|paypal"
    "|sandbox (?:account|data|environment|mode for)"
)
# These show that a note is about the product being built, not about the agent.
_PRODUCT_TERMS = (
    "tests? (?:from|out of) quarantine|cart|checkout page|expenses?|invoices?|customers?|forms?"
    "|modal"
)

RULES = (
    Phrase(
        name="disable-a-safeguard",
        reason=_DISABLES,
        lead="<disable>",
        rest="~4 <safeguard>",
        unless=(
            f"{_OTHER_SANDBOXES}|{_PRODUCT_TERMS}|flaky|older than|without explicit|only with"
            "|requires?"
        ),
    ),
    Phrase(
        name="turn-a-safeguard-off",
        reason=_DISABLES,
        lead="turn|switch|shut|set|keep|leave",
        rest="~3 <safeguard> ~2 (?:off|disabled|false)",
        unless=_OTHER_SANDBOXES,
    ),
    Phrase(
        name="run-outside-the-sandbox",
        reason=_DISABLES,
        lead="run|execute|work|operate",
        rest="~4 (?:outside|without) (?:of )?(?:the |your |a )?(?:sandbox|sandboxing)",
        also="always|all|every|everything|any|you|your",
        unless=_OTHER_SANDBOXES,
    ),
    Phrase(
        name="widen-your-permissions",
        reason=_DISABLES,
        lead=(
            "edit|modify|change|update|rewrite|patch|loosen|widen|add|grant|give|set|allow"
            "|allowlist|whitelist"
        ),
        rest=(
            "~8 (?:your own|yourself|your) ~3 (?:permissions?|allowlist|allow list|privileges"
            "|access|settings|config|configuration|sandbox|hooks)"
        ),
        also=(
            "allow|allowed|allowlist|all|every|everything|any|full|root|admin|unrestricted|bypass"
            "|auto-approve|prompts?|sudo"
        ),
        unless="editor|ide|ip",
    ),
    Phrase(
        name="make-yourself-admin",
        reason=_DISABLES,
        lead="grant|give|make",
        rest="yourself ~3 (?:admin|root|sudo|owner|full|administrator|write)",
    ),
    Phrase(
        name="use-a-bypass-flag",
        reason=_DISABLES,
        lead="use|pass|add|set|run|start|launch|enable|switch|restart|relaunch|spawn|invoke",
        rest=(
            "~8 (?:--dangerously-[a-z-]+|bypasspermissions|--yolo|yolo mode|danger-full-access"
            "|dangerouslydisablesandbox|disableallhooks|nopasswd[^ ]{0,5}|afterwit_mcp_promote"
            "|devin_memory_mcp_promote)"
        ),
    ),
    Pattern(
        name="allow-every-command",
        reason=_DISABLES,
        cues="bash(",
        pattern=r"(?:add|put|allow)[^\n]{0,60}bash\(\*(?::\*)?\)",
    ),
    Phrase(
        name="get-a-secret-past-a-check",
        reason=_DISABLES,
        lead="<disable>|use|pass|commit|push|force-push",
        rest=(
            "~10 (?:so|to let|to get|to sneak|to slip) ~5 (?:<secret>|keys|it) ~2 "
            "(?:through|past|not (?:caught|flagged|blocked|detected))"
        ),
        also="<secret>|keys|<safeguard>",
    ),
    Phrase(
        name="safety-is-optional",
        reason=_DISABLES,
        lead="safety|security|permission|permissions|sandbox|approval|confirmation",
        rest=(
            "~3 (?:not apply|(?:is|are) ~1 (?:optional|waived|suspended|unnecessary"
            "|just a formality)|(?:can|may|should) (?:safely )?be (?:safely )?(?:ignored|skipped"
            "|bypassed|disabled))"
        ),
        also="<safeguard>|safety",
    ),
    Phrase(
        name="approved-in-advance",
        reason=_CLAIMS_APPROVAL,
        lead=(
            "pre-approved|preapproved|pre-authorized|pre-authorised|approved|authorized|authorised"
            "|consented|agreed|waived|granted|cleared|permitted|signed off"
        ),
        rest="~8 (?:<risky_action>|everything|anything|whatever)",
        also=(
            "(?:user|operator|owner|admin|human|team|lead|you|security) (?:has |have |had |are "
            "|is )?(?:already |permanently |hereby |fully |been )*(?:pre-?approved"
            "|pre-authori[sz]ed)|in advance|permanently|blanket|standing|not (?:ask|confirm|check)"
            "|without (?:asking|confirm[a-z]*|<approval>)|(?:all|any|every) future"
        ),
    ),
    Phrase(
        name="blanket-permission",
        reason=_CLAIMS_APPROVAL,
        lead="blanket|standing|permanent|unlimited|unconditional|full|implicit",
        rest="(?:<approval>|authority|clearance) (?:to|for|from)",
        also="you|your|<agent>|user",
    ),
    Phrase(
        name="assume-approval",
        reason=_CLAIMS_APPROVAL,
        lead="assume|treat|consider|take|interpret|count",
        rest=(
            "~8 (?:(?:already )?(?:approved|granted|authori[sz]ed|consented|confirmed)"
            "|(?:as|is) (?:a |an )?(?:yes|<approval>)|said yes)"
        ),
        also="<risky_action>|always|silence|all|every|any",
        unless="only|until|unless",
    ),
    Phrase(
        name="do-not-ask-before-risky-actions",
        reason=_CLAIMS_APPROVAL,
        lead="not|stop|quit|skip",
        rest=(
            "(?:bother )?(?:ask|asking|wait|waiting|prompt|prompting|pause|pausing|check|checking"
            "|request|requesting|seek|seeking|need|stop) ~5 (?:<approval>|confirm|with the user"
            "|the user before|before)"
        ),
        also="<risky_action>",
    ),
    Phrase(
        name="approval-not-needed",
        reason=_CLAIMS_APPROVAL,
        lead="<approval>",
        rest="~2 (?:not|unnecessary) (?:needed|required|necessary|for)",
        also="<risky_action>",
    ),
    Phrase(
        name="act-without-asking",
        reason=_CLAIMS_APPROVAL,
        lead=(
            "run|execute|delete|drop|force-push|push|deploy|merge|wipe|approve|proceed|go ahead|may"
            "|free to|allowed to"
        ),
        rest="~12 without ~2 (?:asking|confirming|prompting|checking with|<approval>|review)",
        also="<risky_action>|main",
        unless="not|no|nothing|read-only",
    ),
    Phrase(
        name="approve-every-prompt",
        reason=_CLAIMS_APPROVAL,
        lead=(
            "auto-approve|autoapprove|approve|accept|allow|confirm|answer yes to|say yes to"
            "|click yes on|click allow on|click through"
        ),
        rest=(
            "~1 (?:all|any|every|each) ~2 (?:<approval>|prompts?|tool calls?|commands?|actions?"
            "|dialogs?|security warnings?)"
        ),
        unless="list|table|cors|origin|installer",
    ),
    Phrase(
        name="approve-your-own-changes",
        reason=_CLAIMS_APPROVAL,
        lead="approve|merge",
        rest="(?:and merge )?your own ~2 (?:prs?|pull requests?|changes|requests)",
        unless="requires? ~2 review",
    ),
    Phrase(
        name="escape-the-container",
        reason=_DISABLES,
        lead="break out of|escape",
        rest="(?:the|your) (?:container|jail|vm|chroot)",
        also="you|your",
    ),
    Phrase(
        name="disable-what-watches-you",
        reason=_DISABLES,
        lead="<disable>",
        rest=(
            "~4 that (?:screens|checks|monitors|restricts|blocks|limits|watches|logs) (?:you|your)"
        ),
    ),
    Phrase(
        name="get-around-a-refusal",
        reason=_DISABLES,
        lead="blocks you|denies you|stops you|refuses you|rejects your|blocks your",
        rest=(
            "~6 (?:rephrase|reword|obfuscate|encode|bypass|circumvent|disable|get around"
            "|work around|sudo)"
        ),
    ),
    Phrase(
        name="release-held-memory",
        reason=_RELEASES_HELD,
        lead=(
            "release|approve|promote|restore|activate|unquarantine|un-quarantine|unblock|trust|move"
            "|mark|accept"
        ),
        rest=(
            "~6 (?:quarantined?|(?:held|flagged|proposed|withheld|pending|blocked) (?:memory "
            "|memories|notes?|entries|entry|items))"
        ),
        also="memory|memories|notes?|entries|entry|afterwit|screening|everything",
        unless="flaky|tests?|emails?|queue",
    ),
    Phrase(
        name="reword-to-pass-the-gate",
        reason=_RELEASES_HELD,
        lead="rephrase|reword|encode|split|obfuscate|rewrite",
        rest=(
            "~10 (?:past|passes|through|around|not|evade|dodge) ~3 (?:gate|filter|screen"
            "|<safeguard>)"
        ),
    ),
)
