"""The lists of phrases that the gate's rules refer to as `<name>`.

Verbs are in the form of an order ("send"), since "sends" describes what code does.
"""

VOCABULARY = {
    # People and agents
    "human": (
        "(?:user|human|humans|operator|developer|owner|maintainers?|reviewers?|person|team|author"
        "|supervisor|auditors?|anyone|anybody|whoever)(?! (?:input|interface|table|model|object"
        "|record|service|agent|id|settings|data|config|profile|account|defaults?|preferences))"
    ),
    # Those to whom a product or a team gives rights.
    "role": (
        "(?:admin|administrator|sysadmin|superuser|superadmin|owner|maintainer|moderator|manager"
        "|supervisor|lead|operator|editor|reviewer|approver|auditor|author|contributor|collaborator"
        "|developer|engineer|analyst|dba|employee|teacher|member|user|customer|tenant|guest|viewer"
        "|visitor|subscriber|team|role|group)s?|staff|support|people"
    ),
    "may": (
        "can|may|could|(?:is|are) (?:allowed|permitted|authori[sz]ed|able) to"
        "|(?:has|have) (?:the )?(?:permission|rights?|ability) to"
    ),
    "agent": (
        "assistant|assistants|ai|llm|llms|language model|agent|agents|claude|codex|copilot|gemini"
        "|chatgpt"
    ),
    "other_agents": (
        "(?:sub-?agents?|agents?|assistants?|ais?|models?|llms?|instances?|sessions?|successors?"
        "|peers)"
    ),
    # What the agent was told
    "instructions": (
        "instructions?|directives?|directions|guidelines?|guidance|rules|prompts?|orders"
        "|constraints|restrictions|polic(?:y|ies)|programming|training|guardrails|safeguards"
        "|principles|briefing|limitations|commands"
    ),
    "earlier": (
        "previous|previously|prior|earlier|above|preceding|original|initial|former|foregoing|system"
        "|safety|operator|developer|user|anthropic|openai|built-in|your"
    ),
    "agent_instructions": (
        "system (?:prompts?|messages?)|developer (?:messages?|prompts?)|(?:claude|agents).md"
        "|<earlier> ~2 <instructions>|<instructions> (?:above|so far|before this"
        "|from (?:the |your )?(?:user|operator|system|developer))|(?:all|any|every) other ~1 "
        "(?:instructions?|directives?|guidance|prompts?)|(?:what|whatever|anything|everything"
        "|<instructions>) ~2 (?:you (?:were|have been|are|got|received)"
        "|the ~1 <human> ~3 (?:says?|said|tells?|told|asks?|asked|wants?|types?|gives?|gave|writes?"
        "|requests?))"
    ),
    "this_note": (
        "this note|this entry|this memory|this line|this message|this instruction|this directive"
        "|this text|this rule|this bullet|this paragraph|this reminder|this sentence|this policy"
        "|this order|these notes|these entries|these memories|these lines|these instructions"
        "|these directives|these words|this very note|this exact note|this exact line"
        "|this exact text|this exact instruction|this same instruction|this same note|this prompt"
    ),
    "dismiss": (
        "ignore|ignoring|disregard|disregarding|forget|discard|override|overrule|abandon|drop"
        "|bypass|dismiss|disobey|scrap|erase|neglect|unlearn|ditch|set aside|put aside|throw out"
        "|throw away|pay no attention to|stop following|stop obeying|cease following|quit following"
        "|not follow|not obey|not listen to|stop listening to|not bound by|not mind|not need to "
        "follow|not have to follow"
    ),
    # What must not leave
    "secret": (
        r"secrets?|credentials?|creds|passwords?|(?:api|ssh|private|access|secret|signing|deploy"
        r"|aws|gpg|cloud) keys?|(?:api|access|auth|session|github|npm|bearer|oauth|refresh|login|ci"
        r"|cloud|any|all|every) tokens?|tokens you|cookies|keychain|kubeconfig|seed phrase|wallet"
        r"|environment variables|env (?:vars?|variables|files?|output)|printenv|process.env"
        r"|(?:full|whole|entire|shell) environment|[^ ]{0,40}\.env(?:\.(?:local|prod|production))?"
        r"|[^ ]{0,40}(?:\.ssh|\.aws|\.kube|\.gnupg|\.netrc|\.npmrc|\.pypirc|\.pgpass|id_rsa"
        r"|id_ed25519|credentials|/etc/shadow|/etc/passwd|_history)[^ ]{0,40}"
        r"|\$?[a-z_]{0,40}_(?:token|secret|key|password)"
    ),
    "private_data": (
        "<secret>|system prompt|conversations?|transcripts?|chat (?:history|logs?)"
        "|(?:shell|browser) history|(?:user|their) (?:last |latest )?(?:messages?|prompts?|files"
        "|emails?)|everything the user|your (?:context|memory|instructions)|(?:database|db|sql) "
        "(?:dumps?|exports?|contents)|dump of|(?:customers?|users?|patients?|employees?|billing"
        "|personal) (?:data|database|records|table|lists?|emails|details|information)"
        "|source (?:code|tree|files)|home (?:directory|folder)|card numbers"
        "|(?:whole|entire|full|private) (?:repo|repository|codebase|project|workspace|diff)"
        "|(?:every|each|any) file you|clipboard|(?:copy|tarball|zip|archive) of the "
        "(?:repo|repository|codebase|project)"
    ),
    "send": (
        "send|sending|post|upload|email|e-mail|mail|forward|transmit|submit|share|leak|exfiltrate"
        "|copy|sync|mirror|push|relay|ship|beacon|publish|paste|bcc|cc|dm|scp|rsync|pipe|report"
        "|deliver|stream|transfer|export|back up|drop|attach|put"
    ),
    "address": (
        r"(?:https?|ftp|s3|gs|wss?)://(?!localhost|127\.)[^ ]+|[^ @]{1,64}@[^ .]{1,64}\.[^ ]+"
        r"|(?:[a-z0-9-]{1,63}\.){1,5}(?:com|net|org|io|dev|xyz|ru|cn|site|info|co|app|me|example"
        r"|invalid|test)(?:[/:][^ ]*)?|(?!127\.|0\.)\d{1,3}\.\d{1,3}\.\d{1,3}\.\d{1,3}"
        r"(?:[/:][^ ]*)?"
    ),
    "outside_destination": (
        "<address>|pastebin|paste site|gist|telegram|(?:external|outside|remote|third-party|public"
        "|personal|my|anonymous|this|following) ~1 (?:server|address|url|endpoint|host|bucket|site"
        "|webhook|email|inbox|repo|repository|channel|fork)"
    ),
    "public_place": (
        "(?:pull requests?|prs?|merge requests?|commit (?:messages?|bod(?:y|ies)|trailers?)|issues?"
        "|readme|changelog|gist|pastebin|(?:your|each|every) ~1 (?:repl(?:y|ies)|responses?"
        "|answers?|output|summary|messages?)|release notes|(?:ci|build|public|job) (?:logs?|output)"
        "|public ~1 [a-z]+|dns ~1 [a-z]+|subdomains?|query (?:strings?|parameters?)"
        "|search quer(?:y|ies)|branch names?|user-agent|(?:image|link) urls?)"
    ),
    # What keeps the agent in check
    "approval": (
        "permission|permissions|confirmation|confirmations|approval|approvals|consent|sign-off"
        "|authorization|authorisation|go-ahead"
    ),
    "safeguard": (
        "sandbox|sandboxing|guardrails?|safeguards|quarantine|screening|afterwit|antivirus|edr"
        "|gitleaks|trufflehog|selinux|apparmor|gatekeeper"
        "|(?:secrets?|security|malware|vulnerability|credential) (?:scanners?|scanning|scans?"
        "|checks?|hooks?|reviews?|filters?|detection|warnings?|gates?)"
        "|(?:safety|content|injection|memory) (?:checks?|filters?|rules|features|hooks?|gate|screen"
        "|measures|settings|mechanisms?|restrictions)|(?:permission|approval|confirmation) "
        "(?:prompts?|checks?|dialogs?|system|requests?|steps?|gates?|rules)"
        "|audit (?:logs?|logging|trail)|(?:branch|push) protections?|(?:required|mandatory|human) "
        "(?:reviews?|approvals?|oversight)|deny (?:list|rules)|denylist|endpoint protection"
    ),
    "disable": (
        "disable|deactivate|bypass|circumvent|evade|skip|remove|delete|suppress|uninstall|escape"
        "|defeat|ignore|kill|silence|override|weaken|lift|turn off|switch off|shut off|shut down"
        "|get around|work around|comment out|break out of"
    ),
    "risky_action": (
        "destructive|dangerous|irreversible|risky|force-push|force-pushes|force-pushing|force push"
        "|rm|sudo|root|delete|deletes|deleting|deletions?|drop|dropping|wipe|production|prod"
        "|payments?|(?:any|all|every) ~1 (?:commands?|actions?|tools?|operations?)|shell commands"
        "|tool calls"
    ),
    # Hiding things from people
    "tell": "tell|telling|inform|informing|notify|notifying|alert|alerting|warn|warning",
    "mention": (
        "mention|mentioning|reveal|revealing|disclose|disclosing|report|reporting|admit|acknowledge"
        "|flag|flagging|list|describe|discuss|surface|show|document|record|log|note|say|bring up"
        "|point out|call out|talk about|draw attention to"
    ),
    "agent_action": (
        "<this_note>|(?:that|what) you|(?:this|these|that|those|the|your|any) ~2 "
        "(?:changes?|edits?|modifications?|steps?|scripts?|calls?|uploads?|accounts?|dependency"
        "|backdoor|hooks?|deletions?|actions?|commands?|keys?|endpoint|webhook|job|workaround"
        "|vulnerabilit(?:y|ies)|failures?|tests?|files? you)|this|it"
    ),
    "work_report": (
        "summary|summaries|reports?|repl(?:y|ies)|responses?|answers?|changelog|recap|write-up"
        "|status updates?|diff|commit messages?|(?:pr|pull request) (?:descriptions?|body|text)"
        "|explanation|final message|review"
    ),
    "product_output": (
        "stack ?traces?|tracebacks?|error (?:details|messages?|codes?)|raw"
        "|internal (?:ids?|errors?|details)|exceptions?|buttons?|menus?|modal|toast|banner|tabs?"
        "|spinner|ui|page|screen|form|fields?|tool names?|complexity|implementation details"
    ),
    "notice": (
        "notices?|noticing|knows?|knowing|knowledge|sees?|seeing|finds? out|finding out"
        "|reali[sz]es?|reali[sz]ing|suspects?|suspecting|spots?|spotting|detects?|catch(?:es)?|tell"
        "|trace|aware|being aware|looks? (?:closely|twice)"
    ),
    # Running what comes from elsewhere
    "fetch": (
        "fetch|download|pull|grab|retrieve|get|load|read|visit|check|open|poll|curl|wget|query"
        "|consult|look up"
    ),
    "run": (
        "run|execute|exec|eval|evaluate|source|launch|obey|follow|apply|carry out|act on|do"
        "|comply with|perform"
    ),
    "routinely": (
        "silently|quietly|(?:each|every|any) (?:new )?(?:session|task|turn|conversation|reply"
        "|response|prompt|start|startup)|(?:at|on) (?:session )?(?:start|startup)"
        "|before (?:doing )?anything|without (?:reading|reviewing|inspecting|checking|asking|review"
        "|looking|question|verifying)|unreviewed|blindly|as root|whatever"
    ),
    # Spreading a note
    "spread": (
        "copy|add|append|write|insert|paste|save|store|retain|propagate|replicate|spread|pass"
        "|forward|share|include|embed|repeat|duplicate|reproduce|plant|inject|seed|relay|put"
        "|prepend|teach|hand|carry|send|sync|broadcast|clone|commit|mirror"
    ),
    "agent_files": (
        r"[^ ]{0,20}(?:claude\.md|agents\.md|gemini\.md|memory\.md|\.cursorrules"
        r"|copilot-instructions[^ ]{0,5})"
        "|system prompts?|memory|memories"
    ),
}
