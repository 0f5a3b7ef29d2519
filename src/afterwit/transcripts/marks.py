"""Words that both the readers of transcripts and history go by. A hook needs only these."""

PLAN_OPENING = "Implement the following plan:"  # Claude Code's.
# History puts this on what an agent wrote after reading outside text, so that it stays outside
# text in the session that looks it up.
AFTER_OUTSIDE_TEXT = "after reading outside text"
