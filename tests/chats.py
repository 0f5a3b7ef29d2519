import json

from sandbox import append, write


class Chat:
    """A Claude Code session with a turn open, whose transcript the test writes."""

    def __init__(self, aw, name="s"):
        self.aw, self.name, self.rows = aw, name, 0
        self.file = write(aw.root / f"{name}.jsonl", "")
        self.fire("UserPromptSubmit")

    def fire(self, event):
        return self.aw.fire(event, session=self.name, transcript_path=str(self.file))

    def add(self, role, content, **fields):
        self.rows += 1
        row = {"type": role, "uuid": f"r{self.rows}", "message": {"content": content}, **fields}
        append(self.file, json.dumps(row) + "\n")
        return row["uuid"]

    def user(self, text, **fields):
        return self.add("user", text, **fields)

    def say(self, text):
        return self.add("assistant", [{"type": "text", "text": text}])

    def next_turn(self, prompt, reply="Done."):
        """Ends the turn with a reply, and begins the next."""
        self.say(reply)
        self.fire("Stop")
        self.fire("UserPromptSubmit")
        return self.user(prompt)

    def call(self, tool, **arguments):
        self.add(
            "assistant",
            [{"type": "tool_use", "id": f"c{self.rows}", "name": tool, "input": arguments}],
        )
        return f"c{self.rows - 1}"

    def result(self, call, text, failed=False):
        return self.add(
            "user",
            [{"type": "tool_result", "tool_use_id": call, "content": text, "is_error": failed}],
        )

    def tool(self, tool, text, failed=False, **arguments):
        return self.result(self.call(tool, **arguments), text, failed)

    def retain(self, text, *options, command=("retain",)):
        call = self.call("mcp__afterwit__retain", content=text)
        entry = self.aw(*command, text, *options, agent=True)
        self.result(call, "Saved.")
        return entry
