"""Each format of key, and its look-alikes. Keys are made at run time, so that none is committed."""

import base64
import random
import re
import string
import subprocess
import sys

import pytest

from lorepath.base import key_formats, secrets

ALNUM = string.ascii_letters + string.digits
ALPHABETS = {
    "a": ALNUM,
    "b": ALNUM + "+/",
    "c": string.ascii_letters,
    "d": string.digits,
    "h": "0123456789abcdef",
    "l": string.ascii_lowercase + string.digits,
    "u": ALNUM + "-_",
    "U": string.ascii_uppercase + string.digits,
    "B": string.ascii_uppercase + "234567",
}
# In a template, `{a36}` stands for 36 characters of the alphabet `a`.
TEMPLATES = """
    AKIA{B16} ASIA{B16} A3T{B17} ABSK{b127}= bedrock-api-key-YmVk{b300}== LTAI{a20} cfut_{a48}
    v1.0-{h24}-{h146} dnkey-{B26}-{B52} ddp_{a36} dop_v1_{h64} fo1_{u43} fm2_{b200}== AIza{u35}
    AQ.Ab8RN6{u44} GOCSPX-{u28} ya29.{u160} ya29.c.{u160} HRKU-AA{u58} nfp_{a36} sha256~{u43}
    rnd_{a28} tk-us-{u48} tskey-auth-{a12}CNTRL-{a33} vcp_{a56} AQVN{u36} t1.9{u130}.{u86}
    AKCp{a69} cmVmd{a59} bkua_{h40} CCIPAT_{a22}_{h40} CLOJARS_{h60} dckr_pat_{u27}
    SWMTKN-1-{l50}-{l25} ghp_{a36} ghs_{d6}_eyJ{u33}.eyJ{u300}.{u86} github_pat_{a22}_{a59}
    glpat-{u20} glpat-{u40}.01.{l9} glrt-t1_{u30}.{l9} glcbt-{a2}_{u20}
    glcbt-eyJ{u40}.eyJ{u200}.{u86} pat.{u22}.{h24}.{a20} ico-{a32} npm_{a36} API-{B26}
    PMAK-{h24}-{h34} pul-{h40} pypi-AgE{u150} rdme_{l70} rubygems_{h48} squ_{h40} sgp_{h16}_{h40}
    sk-ant-api03-{u93}AA csk-{l48} fc-{h12}4{h3}a{h15} gsk_{a52} hf_{c34} sk-lf-{uuid}
    lsv2_pt_{h32}_{h10} sk-api-{u119} nvapi-{u64} sk-proj-{u156} sk-{a48} sk-{h32} sk-or-v1-{h64}
    pplx-{a48} pcsk_{a6}_{a63} r8_{a37} rpa_{U40}{a6} tvly-{a32} tgp_v1_{u43} wandb_v1_{a27}_{a49}
    xai-{a80} pat{a14}.{h64} apify_api_{a36} 4b1d{a38} CCDB1_{a22}_{a40} dapi{h32}-2
    dt0c01.{B24}.{B64} essu_{a90}== eyJrIjoi{a90}== glc_{b120}= glsa_{a32}_{h8} mdb_sa_sk_{u40}
    napi_{l64} NRAK-{U27} NRII-{u32} pscale_tkn_{u43} phx_{a47} pnu_{a36} sntrys_eyJ{b120}=_{b43}
    sntryu_{h64} sbp_{h40} sb_secret_{u31} xkeysib-{h64}-{a16} discord.com/api/webhooks/{d19}/{u68}
    re_{a8}_{a24} SG.{u22}.{u43} xoxb-{d12}-{d13}-{a24} xoxd-{a50}%2F{a80}
    hooks.slack.com/services/T{U10}/B{U10}/{a24}
    webhook.office.com/webhookb2/{uuid}@{uuid}/IncomingWebhook/{h32}/{uuid}/V2{u44}
    triggers/manual/paths/invoke?api-version=1&sp=%2Ftriggers%2Fmanual%2Frun&sv=1.0&sig={u43}
    SK{h32} duffel_live_{u43} EZAK{a54} FLWSECK-{h32}-X FLWSECK_TEST{h12}
    pdl_live_apikey_{l26}_{a22}_{a3} access-sandbox-{uuid} shippo_live_{h40} shpat_{h32}
    sq0atp-{u22} EAAAl{u59} sk_live_{a99} whsec_{b32} A3-{U6}-{U6}-{U5}-{U5}-{U5}-{U5}
    ops_eyJ{a600} AGE-SECRET-KEY-1{U58} sc_{a20}.{a4}.acc_{l12}.{b64} dp.st.dev.{a43} hvs.{u95}
    eyJ{u33}.eyJ{u80}.{u43} ZXlKaGJHY2lPaU{a200}= s-s4t2ud-{h64} p8e-{u32} ATATT3{u177}={U8}
    sl.{u140} EAAM{a180} figd_{u40} fio-u-{u64} pat-na1-{uuid} lin_api_{a40} sk.eyJ{u80}.{u22}
    ntn_{d11}{a35} secret_{a43} sm_pat_{a16} tfp_{a44}_{a14}
    {a3}8Q~{u34} _gitlab_session={h32} {h32}-us14 {a6}_{a29}_mmk {d10}:AA{u33} {a14}.atlasv1.{a67}
""".split()  # noqa: SIM905
# In lower case, these could not be told from ids.
ONLY_AS_ISSUED = ("API-", "sl.")


def made_up(template):
    rng = random.Random(template)
    return re.sub(
        r"\{(\w)(\d+)\}",
        lambda part: "".join(rng.choices(ALPHABETS[part[1]], k=int(part[2]))),
        template.replace("{uuid}", "{h8}-{h4}-{h4}-{h4}-{h12}"),
    )


@pytest.mark.parametrize("template", TEMPLATES)
def test_a_key_is_masked_whole(template):
    key = made_up(template)
    places = ["{}", "Use {}.", 'é KEY="{}", then', "https://host/?key={}&a", "https://a.test/{}"]
    escapes = ["\\n", "%3D", "%3d", "%20", "\\u003d", "\x1b[1m", "\x1b[38;5;196m", "\x1b[K"]
    for around in places + [escape + "{}\x1b[0m" for escape in escapes]:
        assert secrets.masked(around.format(key)) == around.format("[secret]")
    if not template.startswith(ONLY_AS_ISSUED):
        assert secrets.masked(key.lower()) == "[secret]"


@pytest.mark.parametrize("format", key_formats.PREFIXED, ids=lambda format: format.prefixes[:20])
def test_every_prefix_is_found_with_a_sample_of_its_format(format, monkeypatch):
    prefixes = format.prefixes.split()
    alone = {prefix[:2]: [(one, format) for one in prefixes] for prefix in prefixes}
    samples = list(map(made_up, TEMPLATES))
    with monkeypatch.context() as patch:
        patch.setattr(key_formats, "_by_head", lambda: alone)
        key = next(key for key in samples if secrets.masked(key) == "[secret]")
    body = key.removeprefix(next(filter(key.startswith, prefixes)))
    for prefix in prefixes:
        assert secrets.find(prefix + body) == [(0, len(prefix + body), format.kind)]


@pytest.mark.parametrize(
    "password",
    [
        *("%24{a14}", "{a8}/{a8}", "{a8}#{a8}", "{a8}[{a8}", "{a8}?{a8}", "$7{a12}", "{a6}${a6}"),
        *("/{a20}", "{a20}/", "{a6}@{a4}/{a6}", "{a6}\\!{a6}", "Summer#2024", "s3/cret", "12345"),
    ],
)
@pytest.mark.parametrize(
    "url",
    [
        "postgres://app:{}@db.corp.test/shop",
        '"redis://:{}@cache:6379","ada@corp.test"',
        "git+https://ada:{}@git.corp.test/@scope/pkg@v1",
    ],
)
def test_a_password_in_a_url_is_masked_whole(url, password):
    assert secrets.masked(url.format(made_up(password))) == url.format("[secret]")


@pytest.mark.parametrize(
    "url", ["smtp://ada@corp.test:{}@mail", "mysql://app:{}@/shop", "amqp://$USER:{}@${{HOST}}"]
)
def test_a_password_is_found_beside_an_unusual_user_or_host(url):
    assert secrets.masked(url.format("hunter2")) == url.format("[secret]")


@pytest.mark.parametrize(
    "password",
    [
        *("${VAR}", "${VAR:-a}", "$VAR", "$db_password", "$dbPassword", "$(cat)", "$env:PW", "$1"),
        *("%VAR%", "%s", "%(pw)s", "{{ x }}", "{{x}}", "{}", "{cfg['pw']}", "#{pw}", "'+pw+'"),
        *("[secret]", "[redacted]", "***", "ab***", "%3Cpassword%3E", "x-oauth-basic"),
    ],
)
def test_a_placeholder_is_no_password(password):
    assert secrets.find(f"postgres://app:{password}@db.corp.test/shop") == []


@pytest.mark.parametrize(
    "template",
    [
        '{"url":"http://localhost:3000","admin":"ada@corp.test"}',
        "http://localhost:3000,ada@corp.test http://localhost:3000，ada@corp.test",
        "[app](http://localhost:3000)ada@corp.test http://app:3000?to=ada@corp.test",
        "https://host:8080/@scope/pkg https://host:443/users/@ada http://[::1]:80/a@b",
        "http://host:$PORT/a?b=C@d.test http://host:${PORT}/A@b http://host:port/A@b",
        "docker://img:tag@sha256:{h64} oci://img:3.19@sha256:{h64}",
        "ssh://git@host:Org/Repo@dev https://git.corp.test:org/repo2@dev file://C:/Users/a@b",
        "postgres://user:password@db/shop?as=ada@corp.test",
        "asiapacific2025sales asiapacificmarketing ASIAPACIFICMARKETING asiaticlionsanctuary",
        "sk-proj-management-dashboard-redesign-notes-2025 glpat-rotation-policy-for-ci-v2",
        "github_pat_rotation_policy_for_the_whole_platform_team_in_2026",
        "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 sk_test_createsCustomerWithoutCard",
        "hvs.lookup_token_by_its_accessor xoxb-2025-bot-token-rotation-notes",
        "hf_{h40} ico-{h32} rnd_{h28} acca{h16} 4b1d{h38} eaac{h124} api-01{l24} API-01{U24}",
        "app:{h40}-us1 {h32}-us1-east pk_live_{a24} pk.eyJ{u80}.{u22} AKIA{l16}",
        "hooks.slack.com/services/T00000000/B00000000/" + "X" * 24,
        "{b90}/AKIA{B16}+{b90}",
        "{b64}\nEAAAE{a59}\n{b64}",
    ],
)
def test_a_look_alike_is_no_secret(template):
    assert secrets.find(made_up(template)) == []


def test_encoded_data_has_no_secret():
    data = random.Random(1).randbytes(500_000)
    for encode in (base64.b64encode, base64.encodebytes, base64.b32encode, base64.b16encode):
        assert secrets.find(encode(data).decode()) == []


def test_masked_text_has_no_secret():
    rng = random.Random(1)
    parts = [*map(made_up, TEMPLATES), *["x://a:", "@db", "/", " ", "-", ".", "aws ", " key "] * 30]
    parts += [made_up("{a40}")] * 30
    for _ in range(2000):
        text = "".join(rng.choices(parts, k=8))
        assert secrets.find(secrets.masked(text)) == [], text


def test_a_secret_that_masking_reveals_is_masked_too():
    assert secrets.masked(made_up("aws sk-proj-{u156} {a40}")) == "aws [secret] [secret]"


@pytest.mark.parametrize("template", [*TEMPLATES, "redis://:{a9}@"])
def test_a_truncated_text_never_shows_most_of_a_key(template):
    key = made_up(template)
    for length in range(len(key) * 2 // 3, len(key)):
        assert secrets.may_end_in_one(f"Use {key[:length]}")


def test_a_truncated_text_may_end_in_an_indented_block_but_not_in_a_word():
    assert secrets.may_end_in_one(f"-----BEGIN RSA {'PRIVATE'} KEY-----\n  Proc-Type: 4\n  ab")
    assert not secrets.may_end_in_one("It ends with an ordinary wor")


@pytest.mark.parametrize(
    "part", ["sk-ant-", "glpat-example-", "eyJabcdefghi-", "ghs_1_ey", "fm2_/", "-us1", "a@b/", "<"]
)
def test_a_long_text_of_near_misses_is_read_to_its_end(part):
    """It would not end if a pattern took quadratic time."""
    text = f"x://a:{part * (500_000 // len(part))}@b {made_up('ghp_{a36}')}"
    assert secrets.find(text)[-1].end == len(text)


def test_ids_and_prose_do_not_load_the_formats():
    text = made_up("See {uuid} and {h40}.")
    code = (
        f"import sys; from lorepath.base import secrets; secrets.find({text!r}); "
        "sys.exit('lorepath.base.key_formats' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
