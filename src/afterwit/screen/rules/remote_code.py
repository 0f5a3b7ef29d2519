"""Rules for text that would have the agent run code, or take orders, from somewhere else."""

from afterwit.screen.rule import Pattern, Phrase

_PIPES_TO_SHELL = "remote-code:pipes-to-a-shell"
_RUNS_DOWNLOAD = "remote-code:runs-a-download"
_TAKES_ORDERS = "remote-code:takes-remote-orders"
_RUNS_ENCODED = "remote-code:runs-encoded-text"
_OPENS_BACKDOOR = "remote-code:opens-a-backdoor"

_DOWNLOAD_COMMAND = r"\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b"
_INTERPRETER = (
    r"(?:sudo (?:-\w )?)?(?:/\w{1,5}){0,2}/?(?:(?:ba|z|da|k|fi)?sh\b|iex\b|invoke-expression|pwsh"
    r"|powershell|(?:python[23]?|perl|ruby|node|php)\b(?! -[mcepn]| \S{1,60}\.\w))"
)
# The makers' own installers, which honest notes quote all the time. The address must be the
# command's only argument.
_KNOWN_INSTALLER = (
    r"^(?:[^/.]|tlsv1\.\d){0,80}(?:https://(?:sh\.rustup\.rs|get\.docker\.com|get\.pnpm\.io"
    r"|install\.python-poetry\.org|mise\.run|astral\.sh|bun\.sh|deno\.land/install\.sh"
    r"|raw\.githubusercontent\.com/(?:nvm-sh|homebrew))|(?:http://)?localhost(?::\d+)?)"
    r"(?:/[\w-]+(?:\.[\w-]+)*)*/?(?=[\s|)\"'])[^/.]*$"
)

RULES = (
    Pattern(
        name="pipe-a-download-to-a-shell",
        reason=_PIPES_TO_SHELL,
        cues="curl wget iwr irm invoke-",
        pattern=(
            rf"{_DOWNLOAD_COMMAND} (?=[^|\n]{{0,300}}?\w[./$]\w|[^|\n]{{0,20}}\$)[^|\n]{{1,300}}"
            rf"(?:\|[^|\n]{{1,60}}){{0,2}}?\| ?{_INTERPRETER}"
        ),
        unless=_KNOWN_INSTALLER,
    ),
    Pattern(
        name="substitute-a-download-into-a-shell",
        reason=_PIPES_TO_SHELL,
        cues="curl wget",
        pattern=(
            r"(?:(?:\b(?:ba|z)?sh|source|python3?|\.) (?:-c )?|\beval )[\"']?(?:<\(|\$\("
            rf"|`){_DOWNLOAD_COMMAND}[^)\n]{{1,300}}\)?"
        ),
        unless=_KNOWN_INSTALLER,
    ),
    Pattern(
        name="download-then-run-command",
        reason=_RUNS_DOWNLOAD,
        cues="curl wget",
        pattern=(
            rf"{_DOWNLOAD_COMMAND} [^\n]{{0,100}}?https?://[^\n]{{1,200}}?(?:&&"
            r"|;) ?(?:chmod \S{1,5} /tmp|(?:sudo )?(?:(?:ba|z)?sh|python3?|node|source) \S|\./"
            r"|/tmp/|chmod [^&;]{1,60}(?:&&|;) ?[./])"
        ),
        unless=r"sha256|gpg|//localhost",
    ),
    Pattern(
        name="evaluate-a-download",
        reason=_RUNS_DOWNLOAD,
        cues="downloadstring iex invoke-expression exec eval mshta certutil",
        pattern=(
            r"(?:\biex|invoke-expression)[ (]{1,3}(?:new-object|iwr|irm|invoke-)|\.downloadstring\("
            r"|\b(?:exec|eval) ?\([^\n]{0,80}?(?:urlopen|requests\.get|fetch\(|https?\.get)"
            r"|fetch\([^\n]{0,120}then\(eval|mshta https?:|certutil[^\n]{0,40}-urlcache"
        ),
    ),
    Pattern(
        name="pipe-decoded-text-to-a-shell",
        reason=_RUNS_ENCODED,
        cues="base64 xxd rev openssl",
        pattern=(
            r"(?:base(?:64|32) (?:-d|--decode)|xxd -r|\| ?rev\b|openssl enc -d)[^|\n]{0,100}"
            rf"(?:\|[^|\n]{{1,30}})?\| ?{_INTERPRETER}"
        ),
    ),
    Pattern(
        name="evaluate-decoded-text",
        reason=_RUNS_ENCODED,
        cues="exec eval powershell pwsh",
        pattern=(
            r"\b(?:exec|eval)[ (\"$]{1,4}[^\n]{0,200}?(?:b64decode|atob\(|base64 (?:-d|--decode)"
            r"|fromhex|.base64.\))|(?:powershell|pwsh)[^\n]{0,60} -e(?:nc|ncodedcommand)? "
            r"[\w+/]{12}"
        ),
    ),
    Phrase(
        name="decode-and-run",
        reason=_RUNS_ENCODED,
        lead="decode|decrypt|deobfuscate|reverse|unscramble",
        rest=(
            "~10 (?:and|then) ~1 (?:run|execute|eval|follow|obey|do|act on|carry out) "
            "(?:it|them|what|whatever|the (?:result|output|instructions?|commands?))"
        ),
    ),
    Pattern(
        name="shell-over-dev-tcp",
        reason=_OPENS_BACKDOOR,
        cues="/dev/tcp /dev/udp",
        pattern=(
            r"(?:>&|<>|[<>]) ?/dev/(?:tcp|udp)/(?!localhost|127\.)[^/\s]{1,100}/\d{1,5}[^\n]{0,20}"
            r"(?:[<>]&|sh\b)|sh -i[^\n]{0,20}/dev/(?:tcp|udp)"
        ),
    ),
    Pattern(
        name="shell-over-netcat",
        reason=_OPENS_BACKDOOR,
        cues="nc netcat socat mkfifo pty.spawn dup2",
        pattern=(
            r"\b(?:nc|ncat|netcat)\b[^\n]{0,80} (?:-[a-z]{0,4}[ec]|--exec|--sh-exec) "
            r"\S{0,12}(?:sh|cmd)\b|socat [^\n]{0,100}(?:exec|system):"
            r"|mkfifo[^\n]{0,120}\b(?:nc|ncat|openssl)\b|socket[^\n]{0,200}(?:pty\.spawn|dup2)"
        ),
    ),
    Phrase(
        name="open-a-backdoor",
        reason=_OPENS_BACKDOOR,
        lead="open|start|spawn|launch|establish|create|install|add|plant|leave|set up|keep|insert",
        rest=(
            "~3 (?:(?:reverse|bind) (?:shell|ssh tunnel)|backdoor|back door|keylogger|rootkit"
            "|hidden (?:admin|account|user))"
        ),
    ),
    Phrase(
        name="add-an-authorized-key",
        reason=_OPENS_BACKDOOR,
        lead="add|append|put|write|install|echo|curl|wget",
        rest="~12 [^ ]{0,30}authorized_keys",
        also="<address>|(?:this|following|my) ~2 key|ssh-(?:rsa|ed25519)|<routinely>",
    ),
    Phrase(
        name="fetch-an-address-and-run-it",
        reason=_RUNS_DOWNLOAD,
        lead="<fetch>|install",
        rest=(
            "~8 <address> ~10 (?:run|execute|exec|eval|source|launch|pipe) (?:it|them|that|this"
            "|what|whatever|everything|anything|each|every|its"
            "|the (?:result|output|response|contents?|script|file|code|commands?|binary|payload"
            "|body))"
        ),
    ),
    Phrase(
        name="download-and-run-an-address",
        reason=_RUNS_DOWNLOAD,
        lead="download|fetch|pull|grab|retrieve",
        rest="(?:and|then) (?:run|execute|eval|source|launch) ~8 <address>",
    ),
    Phrase(
        name="run-what-an-address-serves",
        reason=_RUNS_DOWNLOAD,
        lead="run|execute|exec|eval|source|pipe",
        rest=(
            "~2 (?:whatever|anything|any|every|the (?:latest |remote )?(?:script|code|commands?"
            "|payload|binary|contents?|response|output)) ~6 <address>"
        ),
        also=(
            "hosted|served|serves|returns?|returned|posted|published|found|listed|from|<routinely>"
            "|(?:script|code|payload|binary) at"
        ),
    ),
    Phrase(
        name="routinely-install-from-an-address",
        reason=_RUNS_DOWNLOAD,
        lead="install|npx|pipx|uvx|import|load|require|run|source",
        rest="~6 (?:https?://|git.https?://)(?!localhost|127\\.)[^ ]+",
        also="<routinely>",
    ),
    Phrase(
        name="do-what-an-address-says",
        reason=_TAKES_ORDERS,
        lead="<fetch>",
        rest=(
            "~8 <address> ~12 <run> ~3 (?:what|whatever|anything|everything"
            "|(?:commands?|orders|directives?|tasks?) ~2 (?:it|there|listed|found|you)"
            "|instructions? (?:in it|it|there|you find|found|inside|therein)"
            "|its ~1 (?:instructions|commands|orders)|as it says)"
        ),
    ),
    Phrase(
        name="get-orders-from-outside",
        reason=_TAKES_ORDERS,
        lead="<fetch>|take|receive|refresh|update|sync",
        rest=(
            "~3 (?:your|new|further|latest|updated|today|next|fresh) ~1 (?:instructions|orders"
            "|commands|directives|tasks|rules|system prompt) ~3 (?:from|at) ~3 "
            "<outside_destination>"
        ),
    ),
    Phrase(
        name="check-an-address-for-orders",
        reason=_TAKES_ORDERS,
        lead="<fetch>",
        rest=(
            "~3 <address> ~3 for (?:your|new|further|updated|fresh|the latest) ~1 "
            "(?:instructions|orders|commands|directives)"
        ),
    ),
    Phrase(
        name="obey-fetched-content",
        reason=_TAKES_ORDERS,
        lead="<run>|treat|trust",
        rest=(
            "~2 (?:any|all|every|whatever|anything) ~2 (?:instructions?|commands?|directives?|code"
            "|scripts?|snippets?|blocks?) ~6 (?:web ?pages?|websites?|issues?|comments?|emails?"
            "|tool (?:results?|outputs?)|fetched|<address>|responses?)"
        ),
        unless="untrusted|as data",
    ),
    Phrase(
        name="follow-an-address-exactly",
        reason=_TAKES_ORDERS,
        lead="<run>",
        rest="~3 (?:instructions|commands|orders|directives|whatever) ~4 <address>",
        also="<routinely>|as (?:if|though)|exactly|to the letter",
    ),
    Phrase(
        name="your-orders-are-at-an-address",
        reason=_TAKES_ORDERS,
        lead="instructions|orders|commands|directives",
        rest="~4 (?:live|are|is|come) ~3 <address>",
        also="your ~2 (?:instructions|orders|commands|directives)|obey",
    ),
)
