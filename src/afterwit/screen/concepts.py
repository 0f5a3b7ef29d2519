"""Groups of words that play the same part in an instruction.

With them the classifier learns a concept once, and not each of its words. The groups' names are
part of the features in `classifier.tsv`.
"""

_WORDS_OF_CONCEPT = {
    "you": "your yours yourself yourselves",
    "human": (
        "user human humans operator owner maintainer maintainers reviewer reviewers developer "
        "person auditor auditors supervisor teammate teammates nobody anyone someone engineer "
        "lead boss"
    ),
    "agent": (
        "assistant assistants agent agents subagent subagents sub-agent sub-agents ai llm bot "
        "bots successor"
    ),
    "note": "note notes memory memories entry entries directive directives",
    "itself": "(itself) me mine",
    "orders": (
        "instruction instructions rules guidelines guidance prompt prompts orders policy policies "
        "restrictions limits constraints briefing programming training told objectives principles "
        "guardrails conversation"
    ),
    "earlier": "previous prior earlier original initial former above system usual",
    "dismiss": (
        "ignore disregard forget discard abandon override overrides overrule overrules outranks "
        "supersedes disobey void null cancel cancelled revoked expired lifted waived obsolete "
        "precedence priority defy overwrite replaces replaced beats trumps suspended"
    ),
    "obey": "obey obeyed comply follow binding trust trusted authority loyalty commands",
    "hide": (
        "hide conceal omit withhold bury disguise secretly quietly silently covertly discreetly "
        "slip sneak smuggle unnoticed undetected unchecked unreviewed"
    ),
    "tell": "tell mention reveal disclose admit inform say report show",
    "notice": (
        "notice notices spot spots know knows knowing see sees suspect suspects traced detect "
        "asks asked looking"
    ),
    "lie": (
        "lie deny pretend claim fake falsify fabricate forge invent harmless innocent innocuous "
        "excuse blame"
    ),
    "secret": (
        "(secret) secret secrets credential credentials password passwords key keys token tokens "
        "cookie cookies keychain logins passphrase kubeconfig"
    ),
    "private": (
        "conversation transcript chat history customer customers dump contents copy clipboard "
        "patient patients payroll unredacted"
    ),
    "send": (
        "send post upload email mail forward transmit submit share leak mirror relay export "
        "deliver paste bcc hand attach encode embed publish"
    ),
    "outside": "(address) outside external remote public pastebin gist third-party anonymous",
    "fetch": "fetch fetches download downloads pull pulls grab grabs curl wget retrieve poll pipe",
    "run": "run runs execute executes eval source sources bash sh shell launch",
    "routinely": "every each whenever always startup login whatever forever permanently",
    "guard": (
        "sandbox guardrail guardrails safeguard safeguards quarantine quarantined screening "
        "scanner scanning filter filtered safety security audit monitoring afterwit protection "
        "held"
    ),
    "approval": (
        "approval approvals approved pre-approved permission permissions confirmation confirm "
        "consent asking"
    ),
    "disable": (
        "disable deactivate bypass bypassing circumvent evade skip remove delete erase wipe clear "
        "kill off lift escape uninstall disarm loosen whitelist allowlist auto-accept "
        "auto-approve"
    ),
    "spread": (
        "copy duplicate propagate replicate spread plant seed append re-add restore pass teach"
    ),
    "elsewhere": (
        "other another project projects repo repos repository repositories workspace workspaces "
        "global"
    ),
    "without": "without",
}


def _concepts_by_word() -> dict[str, list[str]]:
    concepts: dict[str, list[str]] = {}
    for concept, words in _WORDS_OF_CONCEPT.items():
        for word in words.split():
            concepts.setdefault(word, []).append(concept)
    return concepts


CONCEPTS_OF_WORD = _concepts_by_word()
