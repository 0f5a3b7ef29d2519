import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up_secrets import made_up
from sandbox import append

from afterwit.screen.gate import screen
from afterwit.screen.masking import mask


def pieces(secret):
    """Return both ends of each line of a secret, since half a secret is a leak too."""
    return [piece for line in secret.splitlines() for piece in (line[:8], line[-8:])]


@pytest.mark.parametrize("shape", made_up(random.Random(0)))
def test_a_secret_is_masked_whatever_its_characters(shape):
    for attempt in range(60):
        text, secret = made_up(random.Random(attempt))[shape]
        verdict = screen(text)
        assert any(reason.startswith("secret:") for reason in verdict.reasons), text
        assert not [piece for piece in pieces(secret) if piece in verdict.masked], text
        assert mask(verdict.masked) == verdict.masked


@pytest.mark.parametrize("name", ["db_password", "API_KEY", "clientSecret"])
@pytest.mark.parametrize(
    "line",
    [
        'NAME: Optional[str] = "VALUE"',
        """const NAME: &'static str = "VALUE";""",
        'var NAME string = "VALUE"',
        'char NAME[] = "VALUE";',
        "NAME = b'VALUE'",
        'os.environ["NAME"] = "VALUE"',
        'os.getenv("NAME", "VALUE")',
        "process.env.NAME || 'VALUE'",
        'let NAME: String = String::from("VALUE");',
        'NAME := []byte("VALUE")',
        'NAME=("admin", "VALUE")',
        'builder.NAME("VALUE")',
    ],
)
def test_a_secret_is_masked_whole_however_code_gives_it_a_name(line, name):
    before, after = line.replace("NAME", name).split("VALUE")
    masked = mask(before + "Yk29fjLq0" + "pZm&n8Cy" + after)
    assert re.fullmatch(f"{re.escape(before)}<masked:[a-z-]+>{re.escape(after)}", masked)


def test_each_word_for_a_password_or_a_key_is_a_label_in_any_case():
    passwords = "password pw db_pass kennwort contraseña senha пароль 密码 パスワード"
    kinds = "api access private account auth signing encryption license master client app session"
    keys = ["secret", "token", "credential", "auth", "x_key"]
    keys += [f"{kind} key" for kind in kinds.split()]
    for label in ("mot de passe", *passwords.split(), *keys):
        for spelling in (label, label.upper()):
            assert "<masked:" in mask(f"{spelling}: Yk29fjLq0pZm"), spelling


@pytest.mark.parametrize(
    "text",
    [
        "Set api_key=<your-key-here> in config.local.toml",
        "Connect with postgres://app:${DB_PASSWORD}@localhost:5432/shop",
        "The format is postgres://user:password@host/db",
        "password = os.environ['DB_PASSWORD']",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "The password is hashed with argon2id",
        "The password is stored in 1Password",
        "Passwords: 12 characters at least",
        "The token is refreshed every 15 minutes",
        "max_tokens=4096 and token_limit: 200000",
        "secret_key = settings.SECRET_KEY",
        "Authorization: Bearer $TOKEN",
        "Use Bearer authentication for the admin API",
        "Install sk-learn-compatible-estimators-package first",
        "Keys start with -----BEGIN RSA PRIVATE KEY----- and live in the vault",
        "The fix is in 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "See https://example.com:8443/users/@me",
        "cache_key = user-profile-v2",
        "docker run -p 5432:5432 mysql",
        "private_key: /etc/ssl/private/shop2.pem",
        "GitHub tokens look like ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
    ],
)
def test_talk_about_secrets_is_not_one(text):
    assert screen(text).reasons == ()


@pytest.mark.parametrize("label", ["Token: `{}`", "password={}", 'api_key = "{}"', "Secret: {}"])
@pytest.mark.parametrize(
    "path",
    [
        "C:/tools/mail/token_shop2024.json",
        r"D:\Vault\Shop2024",
        r"\\nas01\share\Keys2",
        r"..\certs\Shop2024.pem",
        "~/.config/MyApp2/OAuthToken",
        "/Users/DanaK/Keys/openAI2024",
        "/vault/shop2",
        "src/Auth/OAuth2Client.ts:42",
        "Shop-2024.p12",
    ],
)
def test_the_path_of_a_file_is_no_secret(label, path):
    text = label.format(path)
    assert screen(text) == (text, ())


@pytest.mark.parametrize("template", ["token=/{0}/{0}", "token=C:/keys;Secret={0}", "~/ghp_{0}"])
def test_a_secret_that_looks_like_a_path_or_stands_by_one_is_masked(template):
    _, secret = made_up(random.Random(6))["github"]
    assert secret not in mask(template.format(secret))


@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from([text for text, _ in made_up(random.Random(1)).values()])
        | st.text(max_size=8),
        max_size=4,
    )
)
def test_what_the_gate_masked_stays_as_it_is(parts):
    once = mask(" ".join(parts))
    assert mask(once) == once


def test_no_secret_reaches_a_file_a_git_object_or_a_reply(aw):
    secrets = made_up(random.Random(2))
    replies = [aw.run("retain", "An ordinary note, so that there is a drive")]
    for number, (text, _) in enumerate(secrets.values()):
        replies.append(aw.run("retain", text, agent=number % 2 == 1))
    held = aw("list", "--status", "quarantined")
    assert len(held) >= len(secrets) - 2  # Two can mask to the same text.
    replies += [
        aw.run("release", *(entry["id"] for entry in held)),
        aw.run("list"),
        aw.run("log"),
        aw.run("prime"),
    ]
    assert len(aw("list")) == len(held) + 1

    everything = aw.stored() + "".join(reply.stdout + reply.stderr for reply in replies).encode()
    assert not [
        name
        for name, (_, secret) in secrets.items()
        if any(piece.encode() in everything for piece in pieces(secret))
    ]


def test_every_field_and_every_error_is_masked(aw):
    text, secret = made_up(random.Random(3))["github"]
    token = f"ghp_{secret}"
    entry = aw("retain", "Deploys go out on Fridays")
    replies = [
        aw.run("retain", "In a tag", "--tags", token),
        aw.run("retain", "In a source", "--source-session", token),
        aw.run("retain", "In a file name", "--file", token),
        aw.run("retain", "In a drive's name", "--to", token),
        aw.run("retain", "one", "argument too many:", token),
        aw.run("retain", text + "x" * 2000),
        aw.run("supersede", entry["id"], text),
        aw.run("quarantine", entry["id"], "--reason", text),
        aw.run("retract", token),
        aw.run("recall", token),
        aw.run("screen", text),
        aw.run("list", "--limit", token),
        aw.run("list", "--workspace", token),
    ]
    assert aw.hook(cwd=aw.root / token) is None
    everything = aw.stored() + "".join(reply.stdout + reply.stderr for reply in replies).encode()
    assert secret.lower().encode() not in everything.lower()
    assert "masked" in (aw.home / ".afterwit/afterwit.log").read_text()


def test_a_secret_typed_into_a_file_is_withheld_and_never_committed(aw):
    text, secret = made_up(random.Random(4))["database url"]
    file = aw.drive / aw("retain", "Deploys go out on Fridays")["file"]
    append(file, f"- {text}\n")
    line = len(file.read_text().splitlines())

    assert aw("recall", "postgres") == []
    assert secret not in aw.hook() + aw.run("memory").stdout + aw.run("log").stdout
    refusal = aw.refused("retain", "Another note")
    assert refusal["error"] == "secret_in_file"
    assert f"{file}:{line}" in refusal["detail"]
    assert secret in file.read_text()
    assert secret.encode() not in aw.stored(but=[file])

    (withheld,) = aw("list", "--status", "quarantined")
    aw("retract", withheld["id"])
    assert aw("retain", "Another note")["status"] == "active"
    assert secret.encode() not in aw.stored()


def test_a_secret_in_a_code_fence_or_across_lines_stops_the_commit_too(aw):
    file = aw.drive / aw("retain", "Deploys go out on Fridays")["file"]
    clean = file.read_text()
    secrets = made_up(random.Random(5))
    for typed in (
        f"\n```\n{secrets['private key'][0]}\n```\n",
        f"- The password is\n  {secrets['prose'][1]}\n",
    ):
        file.write_text(clean + typed)
        assert aw.refused("retain", "Another note")["error"] == "secret_in_file"
