"""The operations of a model's answer. Notes are named by their text, and are global."""

from afterwit.notes.note import Note


def id_of(text):
    return Note(text).id_in("")


def add(text, quote, row="r1", **more):
    return {"op": "add", "text": text, "evidence": [{"row": row, "quote": quote}], **more}


def merge(text, *notes):
    return {"op": "merge", "ids": [*map(id_of, notes)], "text": text}


def outdate(old, new):
    return {"op": "outdate", "id": id_of(old), "by": id_of(new)}


def remove(note, op="remove"):
    return {"op": op, "id": id_of(note), "reason": "It means nothing today"}


def reasons(result):
    return [each["reason"] for each in result["refused"]]
