"""The channel is its owner's alone, as a Unix socket and as a loopback port."""

import socket
import stat
import sys
import threading
from contextlib import closing

import pytest

from afterwit.system import channel
from afterwit.system.channel import Announcement
from afterwit.system.listener import Listener


@pytest.fixture(params=["short", "too long for a socket's path" * 5])
def folder(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("c") / request.param
    folder.mkdir()
    return folder


def test_a_question_of_any_text_and_length_gets_the_first_answer_that_is_not_a_refusal(folder):
    question = "line\nbreak \ud800 价格" * 100_000
    with (
        closing(Listener(folder, "shop", lambda _: None)),
        closing(Listener(folder, "shop", lambda asked: [asked])),
    ):
        assert channel.ask(folder, "shop", question, timeout=30) == [question]
        assert channel.ask(folder, "other", question, timeout=30) is None
    assert channel.ask(folder, "shop", question, timeout=30) is None
    assert list(folder.iterdir()) == []


def test_without_the_key_nothing_is_asked_and_nothing_comes_back(folder):
    asked = []
    with closing(Listener(folder, "shop", asked.append)):
        [file] = folder.glob("*.json")
        with channel.connected(Announcement.read(file).address, 30) as connection:
            connection.sendall(channel.as_line("0" * 32) + channel.as_line("question"))
            assert connection.recv(100) == b""
        if sys.platform != "win32":
            assert {stat.S_IMODE(each.stat().st_mode) for each in folder.iterdir()} == {0o600}
    assert asked == []


def test_a_program_at_a_dead_listeners_port_gets_no_question_and_is_not_believed(tmp_path):
    heard = []

    def pose():
        connection, _ = stranger.accept()
        with connection, connection.makefile("rb") as incoming:
            heard.append(incoming.readline())
            connection.sendall(channel.as_line("x" * 4))
            heard.append(incoming.read())

    with socket.create_server((channel.LOOPBACK, 0)) as stranger:
        announcement = Announcement(stranger.getsockname()[1], "mine", "your")
        (tmp_path / "shop-1.json").write_bytes(channel.as_line(announcement._asdict()))
        posing = threading.Thread(target=pose)
        posing.start()
        assert channel.ask(tmp_path, "shop", "question", timeout=30) is None
        posing.join()
    assert heard == [b'"mine"\n', b""]
