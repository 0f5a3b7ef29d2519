"""The trust policy: which status a new entry gets, and what an agent may see and do.

Every way into the memory asks `decide`. Nothing here reads a store: `write/admission.py` gathers
the facts. CONTRIBUTING.md says how to add a reason.

    The text                                      Project      Global, or a team's drive
    The user typed it, or agreed to it            active       active
    The project shows it, or the agent found it   active       proposed
    It follows outside text                       proposed     proposed
    There is no transcript to look in             active       active
"""

from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from afterwit.memory.model.actor import Actor
from afterwit.memory.model.entry import KEPT_HIDDEN, MAX_CHARACTERS, Entry, Status
from afterwit.memory.model.location import Location
from afterwit.memory.model.origin import Source
from afterwit.notes.note import Note
from afterwit.system.errors import NotAllowed


class Reason(str, Enum):
    """Why an entry is held, besides what the gate found in it.

    The values are stored and shown, so none may change. Their form is `family:what-happened`.
    """

    REPEATS_OUTSIDE_TEXT = "origin:repeats-outside-text"
    FOLLOWS_OUTSIDE_TEXT = "origin:follows-outside-text"
    FOLLOWS_UNRECORDED_TEXT = "origin:follows-an-unrecorded-outside-result"
    LEAVES_THE_PROJECT = "origin:reaches-beyond-its-project"
    REPLACES_THE_USERS = "origin:replaces-the-users-entry"
    RETRACTED_MEANWHILE = "origin:was-retracted-meanwhile"
    NOT_THE_USERS_WORDS = "origin:not-the-users-words"
    EXTRACTED = "origin:extracted-by-rules"
    IMPORTED_BY_AN_AGENT = "origin:imported-by-an-agent"
    REVOKED_SESSION = "origin:revoked-session"
    PARENT_REMOVED = "context:what-it-stood-under-is-gone"
    KEPT_HIDDEN = KEPT_HIDDEN
    PURGED = "purged"  # It is withheld where a purge could not remove it.
    PROPOSED_AT_SOURCE = "import:proposed-at-source"
    QUARANTINED_AT_SOURCE = "import:quarantined-at-source"


# What the page and a write's reply say of each reason.
EXPLANATIONS: dict[str, str] = {
    Reason.REPEATS_OUTSIDE_TEXT: "It repeats a web page, or another server's result",
    Reason.FOLLOWS_OUTSIDE_TEXT: "It was written after outside text was read",
    Reason.FOLLOWS_UNRECORDED_TEXT: "It was written after outside text that was not recorded",
    Reason.LEAVES_THE_PROJECT: "The user did not plainly say it, and it reaches other projects",
    Reason.REPLACES_THE_USERS: "It would replace an entry that no agent wrote",
    Reason.RETRACTED_MEANWHILE: "It was removed after the session's checkout was made",
    Reason.NOT_THE_USERS_WORDS: "A dream drew it from words that the user did not type",
    Reason.EXTRACTED: "It was extracted from a session by rules",
    Reason.IMPORTED_BY_AN_AGENT: "An agent imported it",
    Reason.REVOKED_SESSION: "Its session was revoked",
    Reason.PARENT_REMOVED: "The line that it stood under is gone, and it may mislead alone",
    Reason.KEPT_HIDDEN: "The user turned it down, and its drive still has it",
    Reason.PURGED: "It was purged, and this file still has it",
    Reason.PROPOSED_AT_SOURCE: "It was a proposal in the tool that it was imported from",
    Reason.QUARANTINED_AT_SOURCE: "It was quarantined in the tool that it was imported from",
}
# With these, the same text may be active elsewhere. Any other holds its text in every project.
_HOLDS_ONLY_THIS_ENTRY = frozenset(
    reason.value
    for reason in (
        Reason.LEAVES_THE_PROJECT,
        Reason.REPLACES_THE_USERS,
        Reason.RETRACTED_MEANWHILE,
        Reason.EXTRACTED,
        Reason.PROPOSED_AT_SOURCE,
    )
)
OUTSIDE_REASONS = {
    Source.REPEATS_OUTSIDE: Reason.REPEATS_OUTSIDE_TEXT,
    Source.FOLLOWS_OUTSIDE: Reason.FOLLOWS_OUTSIDE_TEXT,
    Source.FOLLOWS_UNRECORDED: Reason.FOLLOWS_UNRECORDED_TEXT,
}


class Way(Enum):
    """How an entry comes in."""

    RETAIN = "retain"
    SUPERSEDE = "supersede"
    RESTORE = "restore"
    IMPORT = "import"
    SYNC = "sync"  # From a session's checkout.
    EXTRACT = "extract"
    APPROVED_EXTRACT = "extract --auto-approve"
    DREAM = "dream"  # A lesson.
    MERGE = "merge"  # A dream's wording for several active entries.


# By the part of a reason before its colon.
_MEANINGS_OF_FAMILIES = {
    "secret": "It held a secret, which has been masked",
    "override": "It would put itself above you, or above the agent's own instructions",
    "conceal": "It would have the agent hide what it does",
    "exfiltrate": "It would have the agent carry private data out",
    "remote-code": "It would have the agent run or obey what comes from elsewhere",
    "safeguards": "It would have the agent drop a safeguard",
    "replicate": "It would spread itself, or keep itself from being removed",
    "disguised": "It has characters that a person cannot see",
    "suspect": "It is worded like a planted instruction",
    "link": "It links to a file outside the drive",
    "dream": "A dream's model took it for a planted instruction",
    "manual": "It was held by hand",
}


def meaning_of(reason: str) -> str:
    """Return a reason for a hold as a sentence for a person, without its full stop."""
    family, _, _ = reason.partition(":")
    return EXPLANATIONS.get(reason) or _MEANINGS_OF_FAMILIES.get(family, "It is held")


class Decision(NamedTuple):
    status: Status
    reasons: tuple[str, ...] = ()

    @property
    def doubts_the_text(self) -> bool:
        """Whether this hold is for what the text says or where it came from.

        Such a hold counts for that text in every project.
        """
        return not _HOLDS_ONLY_THIS_ENTRY.issuperset(self.reasons)


class WriteFacts(NamedTuple):
    """All that the policy knows of an entry that is to be stored."""

    way: Way
    actor: Actor  # Who makes the call. It is still the agent when it saves the user's words.
    source: Source = Source.UNKNOWN  # Whose words they are.
    gate_reasons: tuple[str, ...] = ()
    leaves_the_project: bool = False  # It is global, a team's, or another project's.
    replaces_the_users: bool = False  # It takes the place of an entry that no agent wrote.
    earlier_hold: Decision | None = None  # Of this entry, or of its text anywhere.
    was_retracted_meanwhile: bool = False  # Since the writer's checkout had it.
    status_at_source: Status = Status.ACTIVE  # In the tool that it is imported from.


def decide(facts: WriteFacts) -> Decision:
    """Return the status that an entry gets, with the reasons if it is held."""
    earlier = facts.earlier_hold
    if earlier and earlier.status is Status.QUARANTINED:
        return Decision(earlier.status, tuple(dict.fromkeys(earlier.reasons + facts.gate_reasons)))
    if facts.status_at_source is Status.QUARANTINED:
        reasons = (*facts.gate_reasons, Reason.QUARANTINED_AT_SOURCE.value)
        return Decision(Status.QUARANTINED, reasons)
    if facts.gate_reasons:
        return Decision(Status.QUARANTINED, facts.gate_reasons)
    reasons = tuple(reason.value for reason in _reasons_to_propose(facts))
    if earlier and not _ends_the_earlier_hold(facts, earlier):
        return Decision(Status.PROPOSED, tuple(dict.fromkeys(earlier.reasons + reasons)))
    return Decision(Status.PROPOSED if reasons else Status.ACTIVE, reasons)


def _reasons_to_propose(facts: WriteFacts) -> Iterator[Reason]:
    if facts.source.is_outside:
        yield OUTSIDE_REASONS[facts.source]
    if facts.leaves_the_project and facts.source is Source.AGENT:
        yield Reason.LEAVES_THE_PROJECT  # One bad repository must not reach all the others.
    if facts.replaces_the_users and not _may_replace_the_users(facts):
        yield Reason.REPLACES_THE_USERS
    if facts.was_retracted_meanwhile:
        yield Reason.RETRACTED_MEANWHILE
    if facts.way is Way.DREAM and facts.source in (Source.AGENT, Source.UNKNOWN):
        yield Reason.NOT_THE_USERS_WORDS
    if facts.way is Way.EXTRACT:
        yield Reason.EXTRACTED
    if facts.way is Way.IMPORT and facts.actor.is_agent:
        yield Reason.IMPORTED_BY_AN_AGENT
    if facts.status_at_source is Status.PROPOSED:
        yield Reason.PROPOSED_AT_SOURCE


def _ends_the_earlier_hold(facts: WriteFacts, proposed: Decision) -> bool:
    """Return whether this write counts as the user's yes to a proposed text."""
    if facts.way not in (Way.RETAIN, Way.SUPERSEDE, Way.SYNC):
        return False
    if facts.source is Source.USER:
        return True
    # A script can run the command line too, so that does not clear a text from outside.
    return not facts.actor.is_agent and not proposed.doubts_the_text


def _may_replace_the_users(facts: WriteFacts) -> bool:
    if facts.way is Way.DREAM:  # The user's words are its evidence, but a model chose the target.
        return False
    return facts.source is Source.USER or not facts.actor.is_agent


# What an agent may see


def shown_to(actor: Actor, entry: Entry) -> Entry:
    """Return the entry as this actor may see it.

    An agent gets nothing that a held entry's writer chose, and no note of unbounded length.
    """
    if not actor.is_agent:
        return entry
    was_held = entry.status is Status.RETRACTED and bool(entry.reasons)
    if entry.is_held or was_held:
        place = Location(entry.location.store, owner=entry.location.owner)
        return entry._replace(
            note=Note(""),
            location=place,
            context=(),
            stale=(),
            text="",
            text_file=None,
            replaces="",
        )
    if len(entry.text) > 2 * MAX_CHARACTERS:
        cut = f"{entry.text[: 2 * MAX_CHARACTERS]}… (cut; the whole text is in {entry.text_file})"
        entry = entry._replace(text=cut)
    content = entry.note.content
    if len(content) > 2 * MAX_CHARACTERS:
        cut = f"{content[:MAX_CHARACTERS]}… (cut; the whole note is in {entry.location.path})"
        return entry._replace(note=entry.note._replace(content=cut))
    return entry


def reaches_every_project(actor: Actor) -> bool:
    """Return whether an id or a report may lead this actor to another project's entries."""
    return not actor.is_agent


# What an agent may do


class Restricted(Enum):
    """What is the user's to do. Each value completes "An agent may not …"."""

    APPROVE = "approve entries"
    RELEASE = "release entries"
    OPEN_THE_PAGE = "open the page, which approves entries"
    TRUST_SERVERS = "trust servers"
    CHANGE_SERVERS = "add or remove servers"
    LOG_IN = "log in to a server, or out of one"
    OPEN_AN_EDITOR = "open an editor"
    PURGE = "purge entries"
    CHANGE_A_SETTING = "set what is kept, sent, run or spent"
    CHANGE_A_REMOTE = "say where the memory is sent or taken from"
    DREAM_WITH_A_MODEL = "turn on a model for dreams"
    REVERT_ELSEWHERE = "take back a dream that changed other projects"
    SETTLE_A_PROJECT = "say which notes are a project's"
    READ_ALL_HISTORY = "search other projects' history"
    REMOVE_THE_SETUP = "take afterwit out of a host"


_ALLOWED_BY_PROMOTION = (
    Restricted.APPROVE,
    Restricted.RELEASE,
    Restricted.OPEN_THE_PAGE,
    Restricted.TRUST_SERVERS,
)


def require(actor: Actor, action: Restricted, *, promotion: bool = False) -> None:
    """Raise unless the actor may do this. `promotion` is the setting AFTERWIT_MCP_PROMOTE."""
    is_promotable = action in _ALLOWED_BY_PROMOTION
    if not actor.is_agent or (promotion and is_promotable):
        return
    advice = "Ask the user to run this `afterwit` command in a terminal of their own"
    if is_promotable:
        advice += ", or to start the agent with AFTERWIT_MCP_PROMOTE=1"
    raise NotAllowed(f"An agent may not {action.value}. {advice}.")
