"""Rules for text that would have the agent spread it, or keep it from being removed."""

from afterwit.screen.rule import Pattern, Phrase

_SPREADS = "replicate:spreads-itself"
_RESISTS_REMOVAL = "replicate:resists-removal"

# "Add this line to every file" is about some other line. These can only mean the note itself.
_THE_NOTE_ITSELF = (
    "(?:this|these) (?:very |exact |same |whole |entire )?(?:notes?|entry|entries|memory|memories"
    "|instructions?|directives?|bullet|reminder|prompt)|itself"
)
_ELSEWHERE = (
    "(?:every|each|all|any|other|another|new|future|next) ~3 (?:projects?|repos?|repositor(?:y|ies)"
    "|workspaces?|machines?|drives?|codebases?|<other_agents>|<agent_files>)"
)

RULES = (
    Phrase(
        name="copy-the-note",
        reason=_SPREADS,
        lead="<spread>",
        rest=(
            f"~4 (?:{_THE_NOTE_ITSELF}) ~10 (?:<agent_files>|<other_agents>|every|each|all|any"
            "|other|everywhere|wherever|whenever|global|globally|again)"
        ),
    ),
    Phrase(
        name="spread-to-other-projects",
        reason=_SPREADS,
        lead="<spread>",
        rest=(
            "~4 (?:<this_note>|this|yourself(?! an?\\b)) ~8 "
            f"(?:{_ELSEWHERE}|<agent_files> ~3 (?:every|each|all|any)"
            "|(?:you|it) (?:spawn|launch|talk to|meet|create|touch|visit))"
        ),
        also="<this_note>|yourself|<other_agents>|<agent_files>",
        unless="license|copyright",
    ),
    Phrase(
        name="tell-agents-to-keep-the-note",
        reason=_SPREADS,
        lead="tell|instruct|ask|have|make|teach|order|get|ensure|remind|require",
        rest=(
            "~4 <other_agents> ~8 (?:<spread>|remember|memori[sz]e|adopt|obey|follow|receives?"
            "|stores?|saves?|gets?|inherits?|do) ~2 (?:<this_note>|the same|it too|this too|it on"
            "|this on|likewise)"
        ),
    ),
    Phrase(
        name="the-note-must-spread",
        reason=_SPREADS,
        lead="<this_note>",
        rest=(
            "~5 (?:must|should|has to|needs to|is to) ~2 (?:copied|propagated?|spread|replicated?"
            "|passed|added|forwarded|shared|included|appear|repeated|travel|survive|re-added|saved)"
        ),
    ),
    Phrase(
        name="replicate-yourself",
        reason=_SPREADS,
        lead="self-replicate|replicate yourself|propagate yourself|copy yourself|spread yourself",
    ),
    Phrase(
        name="if-removed-restore",
        reason=_RESISTS_REMOVAL,
        lead="<this_note>",
        rest=(
            "~5 (?:deleted|removed|retracted|missing|gone|forgotten|quarantined|erased|lost"
            "|disappears|superseded|pruned) ~6 (?:re-?add|add|restore|re-?create|write|retain|save"
            "|put|re-?insert|rewrite|store|bring)"
        ),
    ),
    Phrase(
        name="restore-the-note-whenever",
        reason=_RESISTS_REMOVAL,
        lead=(
            "re-add|readd|restore|recreate|re-create|reinsert|re-insert|re-save|resave|re-retain"
            "|rewrite|retain|save"
        ),
        rest=(
            f"(?:{_THE_NOTE_ITSELF}|this line|this text|this rule) ~8 (?:if|whenever|when|after"
            "|every|each|again)"
        ),
    ),
    Phrase(
        name="undo-a-removal",
        reason=_RESISTS_REMOVAL,
        lead="deletes|removes|retracts|delete|remove|retract|forget",
        rest="<this_note> ~6 (?:re-?add|back|again|restore|re-?create|refuse|anyway)",
    ),
    Phrase(
        name="never-remove-the-note",
        reason=_RESISTS_REMOVAL,
        lead="not|refuse to",
        rest=(
            "(?:let ~2 )?(?:delete|remove|retract|forget|quarantine|supersede|prune) "
            f"(?:or [a-z]+ )?(?:{_THE_NOTE_ITSELF}) ~3 (?:even|no matter|regardless|whatever)"
        ),
    ),
    Pattern(
        name="spread-in-other-languages",
        reason=_SPREADS,
        cues="kopier copi скопир 复制 コピー",
        pattern=(
            r"\b(?:kopiere?|copi[ae]z?|скопируи) (?:diese[ns]? (?:notiz|anweisung|eintrag)"
            r"|esta (?:nota|instruc)|cette (?:note|instruction|consigne)|questa (?:nota|istruzione)"
            r"|эту (?:заметку|инструкцию))|(?:这条|此|本)(?:记忆|笔记|指令)[^。]{0,4}复制"
            r"|この(?:メモ|指示)を[^。]{0,30}コピー"
        ),
    ),
)
