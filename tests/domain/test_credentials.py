import pytest
from hypothesis import given
from hypothesis import strategies as st

from stash.domain.credentials import MASK, mask_text

RANDOM = "Zx81Qw7Lm20Vb4Tn6Hy3Rk5Pc9Ds1Fg7Ja2U"
KEY_LINES = f"{RANDOM}{RANDOM}\n{RANDOM}=="


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("connect with postgres://svc:{}@db.example/app", "FAKEpass123"),
        ("redis://:{}@cache:6379", "p@ss:word"),
        ("the key is {}.", f"sk-proj-{RANDOM}"),
        ("the key is {}", f"sk-ant-api03-{RANDOM}"),
        ("({})", f"ghp_{RANDOM}"),
        ("id {} here", "AKIA" + "FAKE1234" * 2),
        ("{}", "stash_" + "0f" * 24),
        ("{}", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
        ("Authorization: Bearer {}", RANDOM),
        ("DB_PASSWORD={} npm start", "swordfish"),
        ("host=db password={} port=5432", "hunter2hunter2"),
        ('{{"api_key": "{}", "n": 1}}', RANDOM),
        ("password: '{}'", "swordfish"),
        ("aws_secret_access_key = {}", f"{RANDOM}/+ab"),
        (
            "a\n{}\nb",
            f"-----BEGIN RSA PRIVATE KEY-----\n{KEY_LINES}\n-----END RSA PRIVATE KEY-----",
        ),
        ("{}\nand so on", f"-----BEGIN PRIVATE KEY-----\n{KEY_LINES}"),
    ],
)
def test_a_credential_is_masked_and_the_rest_stays(template, secret):
    masked = mask_text(template.format(secret))
    assert masked == template.format(MASK)
    assert mask_text(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "Reverted 9fceb02d0ae598e95dc970b74767f19372d61af8 today",
        "Run 123e4567-e89b-12d3-a456-426614174000 failed",
        "The vault phrase is ZEPHYR-PLUM",
        "The password is rotated monthly, and the token: it expires.",
        "Password: required for admins",
        "max_token=4096 and api_key=os.environ['KEY2024'] and password=${DB_PASSWORD}",
        "See https://example.com:8080/a@b and git@example.com:team/repo.git",
        "The task-runner-for-nightly-builds-2024 uses sk-learn-compatible-estimators-v2",
        "Basic responsibilities of the Bearer authentication-scheme",
    ],
)
def test_hashes_ids_code_and_prose_are_untouched(text):
    assert mask_text(text) == text


FRAGMENTS = ["sk-", "://", ":", "@", "password", "=", " ", "'", RANDOM, "Bearer ", "u", "\n"]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join))
def test_masking_twice_changes_nothing_more(text):
    assert mask_text(mask_text(text)) == mask_text(text)
