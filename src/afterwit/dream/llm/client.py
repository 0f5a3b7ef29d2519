"""Asking the configured model for its answer to a task, within the day's budget."""

from __future__ import annotations

import json
from collections.abc import Mapping

from afterwit.config.options import SMALLEST_TASK
from afterwit.config.settings import Settings
from afterwit.dream.answer import Answer
from afterwit.dream.budget import Budget
from afterwit.dream.llm.presets import PRESETS
from afterwit.dream.llm.program import open_scratch
from afterwit.dream.llm.reply import NotAsked, Reply, excerpt
from afterwit.dream.task import BYTES_PER_TOKEN
from afterwit.system import command_line
from afterwit.system.errors import BadInput, BadModel, TooLarge

# What a call costs is known only afterwards. So a task is sized as if it were dense, and a share
# of the budget is kept for its answer.
_DENSE_BYTES_PER_TOKEN = 3
_ANSWER_SHARE = 0.2

_CUT_SHORT = "It ran out of room for its answer. Lower `dream.task_tokens`, or raise its context."


def affordable_bytes(settings: Settings, budget: Budget) -> int:
    """Return the size of the largest task that may be sent, or zero if none may.

    It is halved after each of the first two failures.
    """
    smallest = SMALLEST_TASK * BYTES_PER_TOKEN
    by_budget = int(budget.left * (1 - _ANSWER_SHARE)) * _DENSE_BYTES_PER_TOKEN
    if by_budget < smallest:
        return 0
    by_setting = settings.dream.task_tokens * BYTES_PER_TOKEN
    for _ in range(min(budget.failures, 2)):
        by_setting //= 2
    return min(by_budget, max(smallest, by_setting))


def answer_to(task: Mapping[str, object], settings: Settings, budget: Budget) -> Answer:
    """Ask the model for its answer to a task, and charge the budget for it."""
    data = dict(task)
    instructions = str(data.pop("instructions"))
    question = json.dumps(data, ensure_ascii=False)
    estimate = len(f"{instructions}{question}".encode()) // BYTES_PER_TOKEN
    budget.charge(estimate)  # First, so that it counts even if this process is killed.
    try:
        reply = _ask(settings, instructions, question)
    except NotAsked:
        budget.charge(-estimate)
        raise
    reply_estimate = len(reply.text.encode(errors="replace")) // BYTES_PER_TOKEN
    budget.charge(max(reply.tokens - estimate, reply_estimate))
    try:
        answer = Answer.in_text(reply.text)
    except (BadInput, TooLarge) as error:
        cause = _CUT_SHORT if reply.is_cut_short else error
        raise BadModel(f"{cause} The model said: “{excerpt(reply.text[:150])}”.") from None
    if answer.task not in ("", task["task"]):
        raise BadModel("Its answer is for another task.")
    return answer


def _ask(settings: Settings, instructions: str, question: str) -> Reply:
    options = settings.dream
    if not options.command:
        from afterwit.dream.llm import endpoint  # Its HTTP client is slow to load.

        return endpoint.ask(options, instructions, question)
    # Agent programs attach the file that follows an @ in a prompt, even with no tools.
    # In JSON, the escape is the same text.
    question = question.replace("@", "\\u0040")
    with open_scratch(settings) as scratch:
        try:
            if options.command in PRESETS:
                model_option = ["--model", options.model] if options.model else []
                return PRESETS[options.command](scratch, model_option, instructions, question)
            done = scratch.run(command_line.split(options.command), f"{instructions}\n\n{question}")
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise BadModel(
                f"`{options.command}` could not be run, or answered in an unknown form: {error}."
            ) from None
    if done.status:
        raise done.failure()
    return Reply(done.output)
