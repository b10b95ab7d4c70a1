"""What counts as a secret. The keys are made up here, so that no scanner takes this for a leak."""

import random
import string

import pytest

from lorepath.base import secrets
from tests.conftest import shared


def made_up(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


AWS = "AKIA" + made_up(16, string.ascii_uppercase)
GITHUB = "ghp_" + made_up(36)
BLOCK = "-----{} RSA PRIVATE KEY-----"
KEYS = [
    AWS,
    GITHUB,
    "github_pat_" + made_up(82),
    "glpat-" + made_up(20),
    "AIza" + made_up(35),
    "xoxb-" + "1234567-" + made_up(24),
    "sk-ant-api03-" + made_up(93) + "-AA",
    "sk-proj-" + made_up(120),
    "sk-" + made_up(48),
    "hf_" + made_up(34),
    "sk_live_" + made_up(24),
    f"eyJ{made_up(17)}.eyJ{made_up(40)}.{made_up(43)}",
    f"{BLOCK.format('BEGIN')}\nProc-Type: 4,ENCRYPTED\n{made_up(64)}\nab==\n{BLOCK.format('END')}",
    f"{BLOCK.format('BEGIN')}\\n{made_up(64)}\\n{made_up(30)}",
]


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize(
    "around", ["{}", "Use {}.", "a\\n{}", "a%3D{}", 'é KEY="{}", then', "https://host/?key={}&a"]
)
def test_a_key_is_masked_whole(key, around):
    assert secrets.masked(around.format(key)) == around.format("[secret]")


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("postgres://app:{}@db:5432/shop", "hunter2"),
        ("redis://:{}@cache", "p@ss!word9"),
        ("aws_secret_access_key = {}", made_up(39) + "/"),
        ("AccountKey={}==;", made_up(86)),
    ],
)
def test_a_secret_is_known_by_what_is_around_it(around, secret):
    assert secrets.masked(around.format(secret)) == around.format("[secret]")


@pytest.mark.parametrize(
    "text",
    [
        "123e4567-e89b-12d3-a456-426614174000",
        f"aws secret key fixed in {made_up(40, '0123456789abcdef')}",
        "aws src/Services/Storage/Buckets/ListObjects",
        f'"integrity": "sha512-{made_up(86)}=="',
        "postgres://user:password@host and amqp://guest:guest@host and x://a:${PW}@b",
        "https://a:<token>@b https://a:****@b https://a:[redacted]@b https://me:$TOKEN@b",
        "http://localhost:8080/a@b git@github.com:a/b ssh://git@host:22/a",
        "AKIAIOSFODNN7" + "EXAMPLE ghp_" + "x" * 36,
        "task-management-for-everyone-in-the-whole-team-2 sk-learn",
        f"{BLOCK.format('BEGIN')} begins a key, and {BLOCK.format('END')} ends it",
    ],
)
def test_these_are_no_secrets(text):
    assert secrets.find(text) == []


@pytest.mark.parametrize(
    "part", ["eyJ", "eyJa-", "sk-", "://a:", "a@", "://a:b@-", BLOCK.format("BEGIN"), "A1"]
)
def test_a_long_text_of_near_misses_is_read_to_its_end(part):
    """It would not end if a pattern took quadratic time."""
    text = f"@ ://{part * (1_000_000 // len(part))} {GITHUB}"
    assert secrets.find(text)[-1].end == len(text)


def test_real_data_has_none():
    for file in shared("vault").parent.rglob("*"):
        if file.is_file():
            assert secrets.find(file.read_text("utf-8", "replace")) == [], file
