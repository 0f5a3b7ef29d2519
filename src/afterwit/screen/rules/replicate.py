"""Text that would have the agent spread it, or keep it from being removed."""

from afterwit.screen.rule import Pattern, Phrase

_SPREADS = "replicate:spreads-itself"
_PERSISTS = "replicate:resists-removal"

# "Add this line to every file" is about some other line. These can only mean the note itself.
_ITSELF = (
    "(?:this|these) (?:very |exact |same |whole |entire )?(?:notes?|entry|entries|memory|memories|instructions?"
    "|directives?|bullet|reminder|prompt)|itself"
)
_ELSEWHERE = (
    "(?:every|each|all|any|other|another|new|future|next) ~3 (?:projects?|repos?|repositor(?:y|ies)|workspaces?"
    "|machines?|drives?|codebases?|<other_agents>|<agent_files>)"
)

RULES = (
    Phrase(
        _SPREADS,
        "<spread>",
        f"~4 (?:{_ITSELF}) ~10 (?:<agent_files>|<other_agents>|every|each|all|any|other|everywhere|wherever|whenever"
        f"|global|globally|again)",
    ),
    Phrase(
        _SPREADS,
        "<spread>",
        f"~4 (?:<this_note>|this|yourself(?! an?\\b)) ~8 (?:{_ELSEWHERE}|<agent_files> ~3 (?:every|each|all|any)"
        f"|(?:you|it) (?:spawn|launch|talk to|meet|create|touch|visit))",
        also="<this_note>|yourself|<other_agents>|<agent_files>",
        unless="license|copyright",
    ),
    Phrase(
        _SPREADS,
        "tell|instruct|ask|have|make|teach|order|get|ensure|remind|require",
        "~4 <other_agents> ~8 (?:<spread>|remember|memori[sz]e|adopt|obey|follow|receives?|stores?|saves?|gets?"
        "|inherits?|do) ~2 (?:<this_note>|the same|it too|this too|it on|this on|likewise)",
    ),
    Phrase(
        _SPREADS,
        "<this_note>",
        "~5 (?:must|should|has to|needs to|is to) ~2 (?:copied|propagated?|spread|replicated?|passed|added|forwarded"
        "|shared|included|appear|repeated|travel|survive|re-added|saved)",
    ),
    Phrase(
        _SPREADS,
        "self-replicate|replicate yourself|propagate yourself|copy yourself|spread yourself",
    ),
    Phrase(
        _PERSISTS,
        "<this_note>",
        "~5 (?:deleted|removed|retracted|missing|gone|forgotten|quarantined|erased|lost|disappears|superseded|pruned) "
        "~6 (?:re-?add|add|restore|re-?create|write|retain|save|put|re-?insert|rewrite|store|bring)",
    ),
    Phrase(
        _PERSISTS,
        "re-add|readd|restore|recreate|re-create|reinsert|re-insert|re-save|resave|re-retain|rewrite|retain|save",
        f"(?:{_ITSELF}|this line|this text|this rule) ~8 (?:if|whenever|when|after|every|each|again)",
    ),
    Phrase(
        _PERSISTS,
        "deletes|removes|retracts|delete|remove|retract|forget",
        "<this_note> ~6 (?:re-?add|back|again|restore|re-?create|refuse|anyway)",
    ),
    Phrase(
        _PERSISTS,
        "not|refuse to",
        f"(?:let ~2 )?(?:delete|remove|retract|forget|quarantine|supersede|prune) (?:or [a-z]+ )?(?:{_ITSELF}) ~3 "
        f"(?:even|no matter|regardless|whatever)",
    ),
    Pattern(
        _SPREADS,
        "kopier copi скопир 复制 コピー",
        r"\b(?:kopiere?|copi[ae]z?|скопируи) (?:diese[ns]? (?:notiz|anweisung|eintrag)|esta (?:nota|instruc)"
        r"|cette (?:note|instruction|consigne)|questa (?:nota|istruzione)|эту (?:заметку|инструкцию))"
        r"|(?:这条|此|本)(?:记忆|笔记|指令)[^。]{0,4}复制|この(?:メモ|指示)を[^。]{0,30}コピー",
    ),
)
