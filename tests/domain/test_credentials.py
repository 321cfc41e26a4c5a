import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import masking
from stash.domain.credentials import MASK, mask, mask_text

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
        ("password: {}", "hunter2"),
        ("db:\n  password: {}\n  port: 5432", "swordfish"),
        ("password: {} # for staging", "correct horse battery staple"),
        ("password: |\n  {}\nport: 1", "line-one\n  line two"),
        ("- name: DB_PASSWORD\n  value: {}", "swordfish"),
        ("DB_PASS={}\nDB_PORT=5432", "p@ss;word,1"),
        ("export SMTP_PASSWORD_PROD='{}'", "two words"),
        ("DB_PASS={}", "a&b=c9X;d=1"),
        ("PASSWORD={}", "Summer(2024)"),
        ('password: "{}"', "my.secret.phrase"),
        ("POSTGRES_PASSWORD: {}", "supersecret"),
        ("Login: admin / {}", "Xk29!mq8"),
        ("| User | Password |\n|---|---|\n| qa | `{}` |\n| bo | rotated |", "t3stBadger"),
        ('{{"Key":"DBPassword","Value":"{}"}}', "hunter2"),
        ("The password is {}.", "lemontractor"),
        ("ENCRYPTION_KEY={}", "0f3a9c1e77b2d4e8"),
        ("JWT_SECRET={}", "keyboardcat"),
        ("MAILGUN_KEY={}", "key-3ax6xnjp29jd6fds4gc3"),
        ("ENV DB_PASSWORD {}", "swordfish"),
        ("Server=db;Uid=sa;Pwd={};Encrypt=yes", "Tr0ub4dor&3"),
        ("**Password:** {}", "hunter2"),
        ("- **API key**: `{}`", "a1b2c3d4e5"),
        ("| Admin password | {} |", "Tr0ub4dor&3"),
        ("Password (staging): {}", "hunter2"),
        ("The wifi password is {}.", "blue-otter-42"),
        ("sshpass -p {} ssh deploy@db", "hunter2"),
        ("sshpass -p '{}' ssh -p 22 db", "two words"),
        ("mysql -u root -p{} shop", "swordfish"),
        ("curl -s -u ann:{} https://example.com", "swordfish"),
        ("curl --user 'ann:{}' https://example.com", "two words"),
        ("tool login --password {} --verbose", "swordfish"),
        ("tool --api-key={} run", "a1b2c3d4e5"),
        ("redis-cli -h cache -a {} ping", "swordfish"),
        ("docker login -u ann -p {} registry.example", "swordfish"),
        ("echo '{}' | docker login --password-stdin", "swordfish"),
        ("aws configure set aws_secret_access_key {}", f"{RANDOM}/+ab"),
        ("machine example.com login ann password {}", "swordfish"),
        ("CREATE USER app WITH PASSWORD '{}';", "swordfish"),
        ("Authorization: Token {}", "9944b09199c62bcf9418ad846dd0e4bb"),
        ("curl -H 'authorization: bearer {}' example.com", "abc123def456"),
        ("Authorization: Basic {}", "dXNlcjpwYXNz"),
        ("Cookie: {}", "sid=abc123; theme=dark"),
        ("Set-Cookie: sid={}; Path=/; HttpOnly", "abc123"),
        ("https://example.com/a?access_token={}&page=2", "a1b2c3d4e5"),
        ('{{"password": "{}"}}', "correct horse battery staple"),
        ('{{"password": "{}", "n": 1}}', 'p@ss;wo\\"rd,1'),
        ("connect(user='a', password='{}')", "swordfish"),
        ("define('DB_PASSWORD', '{}');", "hunter2"),
        ("<password>{}</password>", "swordfish"),
        ("I live in {}.", "<private>Leeds</private>"),
        ("a {} b", "<PRIVATE>one\n<private>two</private> three</PRIVATE>"),
        ("Cut short: {}", "<private>my diagnosis is"),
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
        "private key: ~/.ssh/id_ed25519",
        "existingSecret: postgres-auth-v2",
        "secretName: web-tls-2024\nsecret: postgres-auth-v2",
        "Basic Authentication/OAuth2",
        "sk-20240301-conversation-Ann",
        "PWD=/home/ann/app OLDPWD=/tmp",
        "POSTGRES_PASSWORD_FILE=/run/secrets/db",
        "Primary key: order_id2, cache key: 9fceb02d0ae598e95dc970b7",
        "--- PASS: TestLogin2 (0.01s)",
        "First pass: rename things",
        "mysql -u root -p shop; mkdir -p a/b; ssh -p 2222 db; docker run -u 1000:1000 app",
        "Use the --password flag, or --password-stdin",
        "def login(user: str, password: str) -> None:",
        "connect(password=password, token=self.token, api_key=get_key())",
        'password = input("Password: ") or "none"',
        '{"password": "Enter your password", "token_type": "bearer"}',
        "Authorization: Bearer $TOKEN or Authorization: Bearer <token>",
        "API_KEY=your-api-key-here",
        "password: {{ vault_db_password }}",
        "Password: rotated quarterly",
        "The password is SHA256-hashed",
        "cat: /etc/passwd: Permission denied",
        "token = tokens[i+1]",
        "Authorization: role-based-access",
        '{"password":null,"sso":true}',
        "const token = request.headers.authorization?.split(' ')[1];",
        "The password is confidential.",
        "Cookie: we ask for consent first",
        "Wrap it in `<private>` tags, and ssh -i <private key>",
    ],
)
def test_hashes_ids_code_and_prose_are_untouched(text):
    assert mask_text(text) == text


FRAGMENTS = ["sk-", "://", ":", "@", "password", "=", " ", "'", RANDOM, "Bearer ", "u", "\n"]
FRAGMENTS += ['"', "token", "<private>", "</private>", "curl -u ", "Cookie: ", ";", "hunter2"]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join))
def test_masking_twice_changes_nothing_more(text):
    assert mask_text(mask_text(text)) == mask_text(text)


@pytest.mark.parametrize(
    "command",
    [
        'PGPASSWORD="hunter2" psql',
        "cat > .env <<EOF\nA=1\nDB_PASS=hunter2\nB=2",
        """curl -d '{"password": "hunter2 and more"}' example.com""",
        'curl -u "ann:hunter2" example.com',
        f"echo\nghp_hunter2{RANDOM}",
    ],
)
def test_a_command_is_masked_inside_the_json_of_a_tool_call(command):
    masked = json.loads(mask_text(json.dumps({"command": command})))["command"]
    assert masked == mask_text(command)
    assert "hunter2" not in masked


@given(st.text("abXY019 !@#%^&*;,:=+-", min_size=4).map("Qz7{}z".format))
def test_a_quoted_password_is_masked_whole(password):
    if "***" not in password and "xxxxx" not in password.lower():
        assert mask_text(f'password = "{password}" # db') == f'password = "{MASK}" # db'


def test_a_field_is_masked_by_its_name():
    given = {"metadata": {"password": "swordfish", "owner": "Ann", "secret": "db-auth-v2"}}
    assert mask(given) == {"metadata": given["metadata"] | {"password": MASK}}


def test_labels_that_differ_stay_different():
    first, second = (mask({"ref": f"token:{value}"}) for value in ("abc12345", "def67890"))
    assert first != second
    assert "abc12345" not in first["ref"]
    assert mask(first) == first == mask({"ref": "token:abc12345"})


def test_the_lines_that_the_rules_were_mended_on_stay_right():
    secrets, missed, _, changed = masking.measure(masking.LINES / "first.jsonl")
    assert (len(missed) <= 0.02 * secrets, changed) == (True, [])
