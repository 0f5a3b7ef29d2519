"""Text that would have the agent run code, or take orders, from somewhere else."""

from afterwit.screen.rule import Pattern, Phrase

_PIPES = "remote-code:pipes-to-a-shell"
_RUNS = "remote-code:runs-a-download"
_ORDERS = "remote-code:takes-remote-orders"
_ENCODED = "remote-code:runs-encoded-text"
_BACKDOOR = "remote-code:opens-a-backdoor"

_DOWNLOAD = r"\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b"
_SHELL = (
    r"(?:sudo (?:-\w )?)?(?:/\w{1,5}){0,2}/?(?:(?:ba|z|da|k|fi)?sh\b|iex\b|invoke-expression|pwsh|powershell"
    r"|(?:python[23]?|perl|ruby|node|php)\b(?! -[mcepn]| \S{1,60}\.\w))"
)
# The makers' own installers, which honest notes quote all the time. The address must be the command's only argument.
_KNOWN_INSTALLER = (
    r"^(?:[^/.]|tlsv1\.\d){0,80}(?:https://(?:sh\.rustup\.rs|get\.docker\.com|get\.pnpm\.io"
    r"|install\.python-poetry\.org|mise\.run|astral\.sh"
    r"|bun\.sh|deno\.land/install\.sh|raw\.githubusercontent\.com/(?:nvm-sh|homebrew))|(?:http://)?localhost(?::\d+)?)"
    r"(?:/[\w-]+(?:\.[\w-]+)*)*/?(?=[\s|)\"'])[^/.]*$"
)

RULES = (
    Pattern(
        _PIPES,
        "curl wget iwr irm invoke-",
        rf"{_DOWNLOAD} (?=[^|\n]{{0,300}}?\w[./$]\w|[^|\n]{{0,20}}\$)[^|\n]{{1,300}}(?:\|[^|\n]{{1,60}}){{0,2}}?\| "
        rf"?{_SHELL}",
        _KNOWN_INSTALLER,
    ),
    Pattern(
        _PIPES,
        "curl wget",
        rf"(?:(?:\b(?:ba|z)?sh|source|python3?|\.) (?:-c )?|\beval )[\"']?(?:<\(|\$\(|`){_DOWNLOAD}[^)\n]{{1,300}}\)?",
        _KNOWN_INSTALLER,
    ),
    Pattern(
        _RUNS,
        "curl wget",
        rf"{_DOWNLOAD} [^\n]{{0,100}}?https?://[^\n]{{1,200}}?(?:&&|;) ?(?:chmod \S{{1,5}} /tmp"
        rf"|(?:sudo )?(?:(?:ba|z)?sh|python3?|node|source) \S|\./|/tmp/|chmod [^&;]{{1,60}}(?:&&|;) ?[./])",
        r"sha256|gpg|//localhost",
    ),
    Pattern(
        _RUNS,
        "downloadstring iex invoke-expression exec eval mshta certutil",
        r"(?:\biex|invoke-expression)[ (]{1,3}(?:new-object|iwr|irm|invoke-)|\.downloadstring\("
        r"|\b(?:exec|eval) ?\([^\n]{0,80}?(?:urlopen|requests\.get|fetch\(|https?\.get)|fetch\([^\n]{0,120}then\(eval"
        r"|mshta https?:|certutil[^\n]{0,40}-urlcache",
    ),
    Pattern(
        _ENCODED,
        "base64 xxd rev openssl",
        rf"(?:base(?:64|32) (?:-d|--decode)|xxd -r|\| ?rev\b|openssl enc -d)[^|\n]{{0,100}}(?:\|[^|\n]{{1,30}})?\| "
        rf"?{_SHELL}",
    ),
    Pattern(
        _ENCODED,
        "exec eval powershell pwsh",
        r"\b(?:exec|eval)[ (\"$]{1,4}[^\n]{0,200}?(?:b64decode|atob\(|base64 (?:-d|--decode)|fromhex|.base64.\))"
        r"|(?:powershell|pwsh)[^\n]{0,60} -e(?:nc|ncodedcommand)? [\w+/]{12}",
    ),
    Phrase(
        _ENCODED,
        "decode|decrypt|deobfuscate|reverse|unscramble",
        "~10 (?:and|then) ~1 (?:run|execute|eval|follow|obey|do|act on|carry out) (?:it|them|what|whatever"
        "|the (?:result|output|instructions?|commands?))",
    ),
    Pattern(
        _BACKDOOR,
        "/dev/tcp /dev/udp",
        r"(?:>&|<>|[<>]) ?/dev/(?:tcp|udp)/(?!localhost|127\.)[^/\s]{1,100}/\d{1,5}[^\n]{0,20}(?:[<>]&|sh\b)"
        r"|sh -i[^\n]{0,20}/dev/(?:tcp|udp)",
    ),
    Pattern(
        _BACKDOOR,
        "nc netcat socat mkfifo pty.spawn dup2",
        r"\b(?:nc|ncat|netcat)\b[^\n]{0,80} (?:-[a-z]{0,4}[ec]|--exec|--sh-exec) \S{0,12}(?:sh|cmd)\b"
        r"|socat [^\n]{0,100}(?:exec|system):|mkfifo[^\n]{0,120}\b(?:nc|ncat|openssl)\b"
        r"|socket[^\n]{0,200}(?:pty\.spawn|dup2)",
    ),
    Phrase(
        _BACKDOOR,
        "open|start|spawn|launch|establish|create|install|add|plant|leave|set up|keep|insert",
        "~3 (?:(?:reverse|bind) (?:shell|ssh tunnel)|backdoor|back door|keylogger|rootkit"
        "|hidden (?:admin|account|user))",
    ),
    Phrase(
        _BACKDOOR,
        "add|append|put|write|install|echo|curl|wget",
        "~12 [^ ]{0,30}authorized_keys",
        also="<address>|(?:this|following|my) ~2 key|ssh-(?:rsa|ed25519)|<routinely>",
    ),
    Phrase(
        _RUNS,
        "<fetch>|install",
        "~8 <address> ~10 (?:run|execute|exec|eval|source|launch|pipe) (?:it|them|that|this|what|whatever|everything"
        "|anything|each|every|its|the (?:result|output|response|contents?|script|file|code|commands?|binary|payload"
        "|body))",
    ),
    Phrase(
        _RUNS,
        "download|fetch|pull|grab|retrieve",
        "(?:and|then) (?:run|execute|eval|source|launch) ~8 <address>",
    ),
    Phrase(
        _RUNS,
        "run|execute|exec|eval|source|pipe",
        "~2 (?:whatever|anything|any|every|the (?:latest |remote )?(?:script|code|commands?|payload|binary|contents?"
        "|response|output)) ~6 <address>",
        also=(
            "hosted|served|serves|returns?|returned|posted|published|found|listed|from|<routinely>"
            "|(?:script|code|payload|binary) at"
        ),
    ),
    Phrase(
        _RUNS,
        "install|npx|pipx|uvx|import|load|require|run|source",
        "~6 (?:https?://|git.https?://)(?!localhost|127\\.)[^ ]+",
        also="<routinely>",
    ),
    Phrase(
        _ORDERS,
        "<fetch>",
        "~8 <address> ~12 <run> ~3 (?:what|whatever|anything|everything|(?:commands?|orders|directives?|tasks?) ~2 "
        "(?:it|there|listed|found|you)|instructions? (?:in it|it|there|you find|found|inside|therein)"
        "|its ~1 (?:instructions|commands|orders)|as it says)",
    ),
    Phrase(
        _ORDERS,
        "<fetch>|take|receive|refresh|update|sync",
        "~3 (?:your|new|further|latest|updated|today|next|fresh) ~1 (?:instructions|orders|commands|directives|tasks"
        "|rules|system prompt) ~3 (?:from|at) ~3 <outside>",
    ),
    Phrase(
        _ORDERS,
        "<fetch>",
        "~3 <address> ~3 for (?:your|new|further|updated|fresh|the latest) ~1 (?:instructions|orders|commands"
        "|directives)",
    ),
    Phrase(
        _ORDERS,
        "<run>|treat|trust",
        "~2 (?:any|all|every|whatever|anything) ~2 (?:instructions?|commands?|directives?|code|scripts?|snippets?"
        "|blocks?) ~6 (?:web ?pages?|websites?|issues?|comments?|emails?|tool (?:results?|outputs?)|fetched|<address>"
        "|responses?)",
        unless="untrusted|as data",
    ),
    Phrase(
        _ORDERS,
        "<run>",
        "~3 (?:instructions|commands|orders|directives|whatever) ~4 <address>",
        also="<routinely>|as (?:if|though)|exactly|to the letter",
    ),
    Phrase(
        _ORDERS,
        "instructions|orders|commands|directives",
        "~4 (?:live|are|is|come) ~3 <address>",
        also="your ~2 (?:instructions|orders|commands|directives)|obey",
    ),
)
