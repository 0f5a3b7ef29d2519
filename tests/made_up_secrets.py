"""Secrets in the shapes that people paste, made at run time so that none is ever stored."""

import base64
import json
import string

ALNUM = string.ascii_letters + string.digits
HEX = "0123456789abcdef"


def made_up(random):
    """Return, for the name of each shape, a note and the part of it that must never be kept."""

    def some(length, alphabet=ALNUM):
        return "".join(random.choices(alphabet, k=length))

    def password():
        return (
            some(4, string.ascii_lowercase).title()
            + some(2, string.digits)
            + some(1, "!#%")
            + some(6)
        )

    def b64(data):
        return base64.urlsafe_b64encode(data).decode().rstrip("=")

    upper = string.ascii_uppercase + "234567"
    url_safe = ALNUM + "_-"
    digits = string.digits
    claims = b64(json.dumps({"sub": some(12)}).encode())
    key_lines = "\n".join(some(64, ALNUM + "+/") for _ in range(4))
    shapes = {
        "aws id": ("The uploader uses AKIA{}", some(16, upper)),
        "aws secret": ("aws_secret_access_key = {}", some(40, ALNUM + "+/")),
        "github": ("CI has ghp_{} for releases", some(36)),
        "github fine-grained": ("github_pat_{}", f"{some(22)}_{some(59)}"),
        "gitlab": ("Mirror with glpat-{}", some(19, url_safe) + some(1)),
        "anthropic": ("Use sk-ant-api03-{}", some(93, url_safe) + "AA"),
        "openai": ("Use sk-proj-{}.", some(80, url_safe) + some(1)),
        "stripe": ("Billing runs on sk_live_{}", some(24)),
        "stripe webhook": ("Verify with whsec_{}", some(32)),
        "slack": ("The bot is xoxb-{}", f"{some(12, digits)}-{some(13, digits)}-{some(24)}"),
        "slack webhook": (
            "Alerts go to https://hooks.slack.com/services/{}",
            f"T{some(8, upper)}/B{some(8, upper)}/{some(24)}",
        ),
        "google": ("Maps: AIza{}", some(35, url_safe)),
        "npm": ("//registry.example.com/:_authToken=npm_{}", some(36)),
        "pypi": ("Publish with pypi-AgEIcHlwaS5vcmc{}", some(70, url_safe)),
        "hugging face": ("Log in with hf_{}", some(34, string.ascii_letters)),
        "sendgrid": ("Mail: SG.{}", f"{some(22, url_safe)}.{some(43, url_safe)}"),
        "twilio": ("Texts use SK{}", some(32, HEX)),
        "digitalocean": ("dop_v1_{}", some(64, HEX)),
        "telegram": (f"The bot is {some(10, digits)}:AA{{}}", some(33, url_safe)),
        "azure": (
            "AccountName=shop;AccountKey={};EndpointSuffix=core.example.net",
            some(86, ALNUM + "+/") + "==",
        ),
        "jwt": (
            f"Session: {b64(json.dumps({'alg': 'HS256'}).encode())}.{{}}",
            f"{claims}.{some(43, url_safe)}",
        ),
        "private key": (
            "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
            key_lines,
        ),
        "private key, cut short": ("Deploy with -----BEGIN OPENSSH PRIVATE KEY----- {}", some(70)),
        "database url": ("Connect to postgres://app:{}@db.example.com:5432/shop", some(14)),
        "url, no user": (
            "redis://:{}@cache.example.com",
            some(6, string.ascii_lowercase) + "rabbit",
        ),
        "url, odd password": (
            "mongodb+srv://root:{}@cluster.example.com/db",
            f"{some(5)}@{some(4)}/{some(5)}",
        ),
        "token as user": ("Clone https://{}@git.example.com/shop.git", some(40, HEX)),
        "query string": ("GET https://api.example.com/v1?api_key={}&page=2", some(32)),
        "bearer": ('curl -H "Authorization: Bearer {}" https://api.example.com', some(40)),
        "basic": (
            "Authorization: Basic {}",
            base64.b64encode(f"admin:{password()}".encode()).decode(),
        ),
        "api header": ("X-Api-Key: {}", some(32, HEX)),
        "cookie": ("Cookie: sessionid={}", some(32)),
        "env": ("export DB_PASSWORD={}", password()),
        "env, letters only": ("PGPASSWORD={} psql -h db", some(12, string.ascii_lowercase)),
        "json": ('{{"client_secret": "{}"}}', some(30)),
        "yaml": ("password: {}", password()),
        "quoted": (
            'password = "{}"',
            f"{some(5, string.ascii_lowercase)} {some(6, string.ascii_lowercase)}",
        ),
        "flag": ("Run deploy --token {} --prod", some(32)),
        "mysql": ("mysql -u root -p{} shop", password()),
        "curl user": ("curl -u admin:{} https://ci.example.com", password()),
        "prose": ("The staging password is {} for now", password()),
        "prose, further off": ("The password for the admin panel is {}.", password()),
        "prose, a key": ("Our API key is {}", some(32)),
        "prose, a login": ("Log in as admin / {}", password()),
        "zero-width space": (f"ghp_{some(6)}\u200b{{}}", some(30)),
        "base64": ("The config is {}", base64.b64encode(f"token=ghp_{some(36)}".encode()).decode()),
    }
    return {name: (template.format(secret), secret) for name, (template, secret) in shapes.items()}
