"""The formats of keys that have a fixed prefix or marker, and matching them.

`secrets` imports this on demand, and a pattern is compiled only once its prefix is met. To keep a
scan linear, a repeat that can cross `-`, `_`, `.`, `+` or `/` must be bounded, unless nothing after
it can fail. The tests need a sample of each format.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from typing import NamedTuple

# The shorthands that patterns may use. The last two are conditions for weak prefixes.
_SHORTHANDS = {
    "<alnum>": "[A-Za-z0-9]",
    "<upper>": "[A-Z0-9]",
    "<lower>": "[a-z0-9]",
    "<hex>": "[0-9a-f]",
    "<b64>": "[A-Za-z0-9+/]",
    "<url>": "[A-Za-z0-9_-]",
    "<uuid>": "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    "<no hash>": "(?![0-9a-f]{20})",
    # A format with this condition is not recognized in lower case.
    "<has capital>": r"(?=[\w-]{0,40}(?-i:[A-Z]))",
}


class Format(NamedTuple):
    # A description that includes the article, such as "a GitHub token".
    kind: str
    # Literal alternatives, separated by spaces.
    prefixes: str
    # The pattern for what follows the prefix. No letter or digit may follow it in turn.
    body: str
    # For a marker inside a key, the pattern for what precedes it.
    lead: str = ""
    # Whether to pass over a match whose body reads as words.
    may_be_name: bool = True

    def spellings(self) -> Iterable[str]:
        """Return the prefixes as issued and in lower case."""
        return dict.fromkeys(f"{self.prefixes} {self.prefixes.lower()}".split())


PREFIXED = (
    # Clouds and hosting
    Format("an AWS access key", "AKIA", "<upper>{16}", may_be_name=False),
    Format("an AWS access key", "ASIA ABIA ACCA", "(?!<hex>{16})<upper>{16}"),
    Format("an AWS access key", "A3T", "<upper>[A-Z2-7]{16}", may_be_name=False),
    Format("an Amazon Bedrock key", "ABSK", "<b64>{109,269}+(?![+/])={0,2}"),
    Format("an Amazon Bedrock key", "bedrock-api-key-", "YmVk<b64>{24,}+={0,2}"),
    Format("an Alibaba Cloud key", "LTAI", "<alnum>{20}"),
    Format("a Cloudflare key", "cfut_ cfat_ cfk_", "<alnum>{40,}+"),
    Format("a Cloudflare key", "v1.0-", "<hex>{24}-<hex>{146}"),
    Format("a Defined Networking key", "dnkey-", "<alnum>{26}-<alnum>{52}"),
    Format("a Deno token", "ddp_ ddo_", "<no hash><alnum>{36}"),
    Format("a DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", "<hex>{64}"),
    Format("a Fly.io token", "fo1_", "<url>{43}"),
    Format("a Fly.io token", "fm1a_ fm1r_ fm2_", "<b64>{100,}+={0,2}"),
    Format("a Google key", "AIza", "<url>{35}"),
    Format("a Google key", "AQ.", "A<url>{39,}+"),
    Format("a Google key", "GOCSPX-", "<url>{28,}+"),
    Format("a Google key", "ya29.", r"(?:[a-z]\.)?<url>{50,}+"),
    Format("a Heroku key", "HRKU-", "<url>{36,}+"),
    Format("a Netlify token", "nfp_ nfc_ nfo_ nfu_ nfb_", "<no hash><alnum>{36,40}"),
    Format("an OpenShift token", "sha256~", "<url>{43}"),
    Format("a Render key", "rnd_", "<no hash><alnum>{28}"),
    Format("a Scalingo token", "tk-us-", "<url>{48}"),
    Format("a Tailscale key", "tskey-", "[a-z]{3,10}-<alnum>{8,20}-<alnum>{20,}+"),
    Format("a Vercel token", "vcp_ vci_ vca_ vcr_ vck_", "<no hash><url>{56,}+"),
    Format("a Yandex Cloud key", "AQVN", "<url>{35,38}"),
    Format("a Yandex Cloud key", "t1.", r"9<url>{40,400}+={0,2}\.<url>{86}={0,2}"),
    # Code, packages and builds
    Format("an Artifactory key", "AKCp", "<alnum>{69}"),
    Format("an Artifactory key", "cmVmd", "<alnum>{59}"),
    Format("a Buildkite token", "bkua_ bkaa_ bkar_ bkct_ bkpat_", r"<url>{40,}+"),
    Format("a CircleCI token", "CCIPAT_ CCIPRJ_", "<alnum>{20,24}_<alnum>{40}"),
    Format("a Clojars token", "CLOJARS_", "<alnum>{60}"),
    Format("a Docker token", "dckr_pat_ dckr_oat_", "<url>{27,}+"),
    Format("a Docker token", "SWMTKN-1-", "<lower>{48,60}-<lower>{24,30}"),
    Format("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", "<alnum>{36,}+"),
    Format("a GitHub token", "ghs_", r"(?:\d{1,20}_)?ey<url>{16,}+(?:\.<url>{8,}+){0,2}"),
    Format("a GitHub token", "github_pat_", r"\w{50,}+"),
    Format(
        "a GitLab token",
        "glpat- glptt- gldt- glrt- glrtr- glft- glffct- glimt- glagent- gloas- glsoat- glwt- "
        "glcbt- GR1348941",
        # A job token may be a JWT, and a routable token ends with its version and a checksum.
        r"<url>{20,}+(?:\.eyJ<url>++\.<url>++|(?:\.<lower>{2})?\.<lower>{9})?",
    ),
    Format("a Harness key", "pat. sat.", r"<url>{22}\.<alnum>{24}\.<alnum>{20}"),
    Format("an Infracost key", "ico-", "<no hash><alnum>{32}"),
    Format("an npm token", "npm_", "<alnum>{36}"),
    Format("an Octopus Deploy key", "API-", "<has capital>(?!01)<upper>{26,32}"),
    Format("a Postman key", "PMAK-", "<hex>{24}-<hex>{34}"),
    Format("a Pulumi token", "pul-", "<hex>{40}"),
    Format("a PyPI token", "pypi-AgE", "<url>{50,}+"),
    Format("a ReadMe key", "rdme_", "<lower>{70}"),
    Format("a RubyGems key", "rubygems_", "<hex>{48}"),
    Format("a Sonar token", "squ_ sqp_ sqa_", "<hex>{40}"),
    Format("a Sourcegraph token", "sgp_", "(?:<hex>{16}_|local_)?<hex>{40}"),
    # Models
    Format("an Anthropic key", "sk-ant-", "<url>{32,}+"),
    Format("a Cerebras key", "csk-", "<lower>{48}"),
    Format("a Firecrawl key", "fc-", "<hex>{12}4<hex>{3}[89ab]<hex>{15}"),
    Format("a Groq key", "gsk_", "<alnum>{48,}+"),
    Format("a Hugging Face token", "hf_ api_org_", "<no hash><alnum>{34,}+"),
    Format("a Langfuse key", "sk-lf-", "<uuid>"),
    Format("a LangSmith key", "lsv2_pt_ lsv2_sk_", "<hex>{32}_<hex>{10}"),
    Format("a MiniMax key", "sk-api-", "<url>{100,}+"),
    Format("an NVIDIA key", "nvapi-", "<url>{60,}+"),
    Format("an OpenAI key", "sk-proj- sk-svcacct- sk-admin-", "<url>{32,}+"),
    Format("an OpenAI key", "sk-", "<alnum>{32,}+"),
    Format("an OpenRouter key", "sk-or-v1-", "<hex>{64}"),
    Format("a Perplexity key", "pplx-", "<alnum>{48,}+"),
    Format("a Pinecone key", "pcsk_", "<alnum>{5,7}_<alnum>{60,}+"),
    Format("a Replicate token", "r8_", "<alnum>{37}"),
    Format("a RunPod key", "rpa_", "<no hash><alnum>{46}"),
    Format("a Tavily key", "tvly- tvly-dev- tvly-prod-", "(?:<alnum>{5,6}-)?<alnum>{32,}+"),
    Format("a Together AI key", "tgp_v1_", "<url>{43,}+"),
    Format("a Weights & Biases key", "wandb_v1_", r"\w{77,}+"),
    Format("an xAI key", "xai-", "<alnum>{70,}+"),
    # Data and monitoring
    Format("an Airtable token", "pat", r"<alnum>{14}\.<hex>{64}"),
    Format("an Apify token", "apify_api_", "<alnum>{34,}+"),
    Format("a ClickHouse key", "4b1d", "<no hash><alnum>{38}"),
    Format("a CockroachDB key", "CCDB1_", "<alnum>{22}_<alnum>{40}"),
    Format("a Databricks token", "dapi", r"<hex>{32}(?:-\d)?"),
    Format("a Dynatrace token", "dt0c01. dt0s01. dt0s02. dt0s16.", r"<alnum>{8,24}\.<alnum>{64}"),
    Format("an Elastic Cloud key", "essu_", "<url>{60,}+={0,2}"),
    Format("a Grafana token", "eyJrIjoi", "<b64>{70,}+={0,2}"),
    Format("a Grafana token", "glc_", "<no hash><b64>{32,}+={0,2}"),
    Format("a Grafana token", "glsa_", "<alnum>{32}_<hex>{8}"),
    Format("a MongoDB Atlas secret", "mdb_sa_sk_", "<url>{40,}+"),
    Format("a Neon key", "napi_", "<no hash><alnum>{64}"),
    Format("a New Relic key", "NRAK-", "<upper>{27}"),
    Format("a New Relic key", "NRII- NRIQ-", "<url>{32}"),
    Format("a PlanetScale key", "pscale_tkn_ pscale_oauth_ pscale_pw_", "<url>{32,}+"),
    Format("a PostHog key", "phx_", "<no hash><alnum>{41,}+"),
    Format("a Prefect key", "pnu_ pnb_", "<alnum>{36}"),
    Format("a Sentry token", "sntrys_", "eyJ<b64>{40,400}+={0,2}_<b64>{43}"),
    Format("a Sentry token", "sntryu_ sntrya_ sntryi_", "<hex>{64}"),
    Format("a Supabase key", "sbp_ sbp_oauth_ sbp_v0_", "<lower>{40}"),
    Format("a Supabase key", "sb_secret_", "<url>{31,}+"),
    # Chat and mail
    Format("a Brevo key", "xkeysib- xsmtpsib-", "<hex>{64}-<alnum>{16}"),
    Format(
        "a Discord webhook",
        "discord.com/api/ discordapp.com/api/",
        r"(?:v\d\d?/)?webhooks/\d{17,20}/<url>{60,}+",
    ),
    Format("a Resend key", "re_", "<alnum>{8}_<no hash><alnum>{24}"),
    Format("a SendGrid key", "SG.", r"<url>{22}\.<url>{43}"),
    Format(
        "a Slack token",
        "xoxa- xoxb- xoxc- xoxe- xoxo- xoxp- xoxr- xoxs- xapp- xoxe.xoxb- xoxe.xoxp-",
        r"\d[A-Za-z0-9-]{20,}+",
    ),
    Format("a Slack token", "xoxd-", "[A-Za-z0-9+/%]{60,}+={0,2}"),
    Format(
        "a Slack webhook",
        "hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/",
        "(?:<upper>{8,20}/){2,3}<alnum>{20,}+",
    ),
    Format(
        "a Teams webhook",
        "webhook.office.com/webhookb2/ outlook.office.com/webhook/",
        "<uuid>@<uuid>/IncomingWebhook/<hex>{32}/<uuid>(?:/V2<url>++)?",
    ),
    Format(
        "a Teams webhook", "triggers/manual/paths/invoke", r"/?\?[\w%&=./-]{0,150}sig=<url>{43}"
    ),
    Format("a Twilio key", "SK", "<hex>{32}"),
    # Payment and shipping
    Format("a Duffel token", "duffel_live_ duffel_test_", "<url>{43}"),
    Format("an EasyPost key", "EZAK EZTK", "<alnum>{54}"),
    Format("a Flutterwave key", "FLWSECK- FLWSECK_TEST-", "<hex>{32}(?:-<lower>{8,16})?-X"),
    Format("a Flutterwave key", "FLWSECK_TEST FLWSECK_TEST-", "<hex>{12}", may_be_name=False),
    Format("a Paddle key", "pdl_live_apikey_ pdl_sdbx_apikey_", r"\w{53}"),
    Format("a Plaid token", "access-sandbox- access-development- access-production-", "<uuid>"),
    Format("a Shippo token", "shippo_live_ shippo_test_", "<hex>{40}"),
    Format("a Shopify token", "shpat_ shpca_ shppa_ shpss_", "[0-9a-fA-F]{32}"),
    Format("a Square token", "sq0atp- sq0csp-", "<url>{22,}+"),
    Format("a Square token", "EAAAE EAAAl", r"(?!<url>{0,56}AAA)<no hash><url>{59}(?![+/=_-])"),
    Format(
        "a Stripe key", "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_", "<alnum>{20,}+"
    ),
    Format("a Stripe key", "whsec_", "<b64>{32,}+={0,2}"),
    # Vaults and sign-in
    Format("a 1Password key", "A3-", "<upper>{6}-<upper>{6}-?<upper>{5}(?:-<upper>{5}){3}"),
    Format("a 1Password token", "ops_eyJ", r"[\w+/-]{200,}+={0,2}"),
    Format("an age key", "AGE-SECRET-KEY-1 AGE-SECRET-KEY-PQ-1", "<upper>{58}"),
    Format(
        "an Authress key",
        "sc_ ext_ scauth_ authress_",
        r"<alnum>{5,30}\.<alnum>{4,6}\.acc[_-]<url>{10,32}\.[\w+/-]{30,}+={0,2}",
    ),
    Format(
        "a Doppler token",
        "dp.pt. dp.st. dp.sa. dp.ct. dp.scim. dp.audit.",
        r"(?:[a-z0-9_-]{2,35}\.)?<alnum>{40,44}",
    ),
    Format("a Vault token", "hvs. hvb. hvr.", "<url>{24,}+"),
    Format(
        "a signed token",
        "eyJ",
        # Only at the start of a word may the header be of any length.
        r"(?:(?<![_-]...)<url>{8,}+|<url>{8,120}+)\.eyJ<url>{8,}+\.<url>{20,}+",
    ),
    # A JWT that was encoded in base64 once more.
    Format("a signed token", "ZXlKaGJHY2lPaU ZXlKMGVYQWlPaU ZXlKcmFXUWlPaU", "<b64>{100,}+={0,2}"),
    # Other services
    Format("a 42 Intra secret", "s-s4t2ud- s-s4t2af-", "<hex>{64}"),
    Format("an Adobe secret", "p8e-", "<url>{32}"),
    Format("an Atlassian token", "ATATT3 ATCTT3", "<url>{150,}+(?:=<upper>{8})?"),
    Format("a Dropbox token", "sl. sl.u.", "<has capital><url>{130,}+"),
    Format(
        "a Facebook token", "EAAM EAAC", "(?!<alnum>{0,96}AAAA)<no hash><alnum>{100,}+(?![+/=])"
    ),
    Format("a Figma token", "figd_", "<url>{38,}+"),
    Format("a Frame.io token", "fio-u-", "<url>{64}"),
    Format("a HubSpot token", "pat-na1- pat-na2- pat-eu1-", "<uuid>"),
    Format("a Linear key", "lin_api_ lin_oauth_", "<alnum>{40,}+"),
    Format("a Mapbox token", "sk.eyJ", r"<url>{40,400}+\.<url>{22}"),
    Format("a Notion token", "ntn_", r"\d{11}<alnum>{35}"),
    Format("a Notion token", "secret_", "<no hash><alnum>{43}"),
    Format("a SettleMint token", "sm_pat_ sm_aat_ sm_sat_", "<alnum>{16}"),
    Format("a Typeform token", "tfp_", "<alnum>{40,46}_<alnum>{12,16}"),
)

# Keys whose fixed part is not at the start of a run. Each marker costs a pass over the text.
MARKED = (
    Format("an Azure client secret", "Q~", r"[\w~.-]{31,34}(?![\w~-])", r"[\w~.]{3}\d"),
    Format("a GitLab session", "_gitlab_session=", "<hex>{32}"),
    Format(
        "a Mailchimp key", "-us", r"\d\d?(?![_-])", r"(?:(?<!<hex>)|(?<=%..)|(?<=u00..))<hex>{32}"
    ),
    Format("a MaxMind key", "_mmk", "", "<alnum>{6}_<alnum>{29}"),
    Format("a Telegram bot token", ":AA", "<url>{32,33}(?![_-])", r"(?<!%)(?<!%\d)\d{7,12}"),
    Format("a Terraform token", ".atlasv1.", "<url>{60,}+", "<alnum>{14}"),
)
_MARKERS = [(marker, one) for one in MARKED for marker in one.spellings()]
_LONGEST_LEAD = 36

# What is common in random text and rare in names: a digit beside a letter, a rare letter, a row
# of consonants, and a change of case that starts no word.
_RANDOMNESS_SIGN = (
    r"(?i:(?<=[a-z])(?=\d)|(?<=\d)(?=[a-z])|[jqz]|[b-df-hj-np-tv-xz](?=[b-df-hj-np-tv-xz]{3}))"
    r"|(?<=[a-z])[A-Z](?![a-z]{2})|(?<=[A-Z]{2})[a-z]"
)
# What names are made of: words, short parts between separators, and the separators.
_WORD = (
    r"[A-Za-z][a-z]{2,}|[A-Z]{3,}(?![a-z])"
    r"|(?<![A-Za-z\d])(?:\d{1,8}|[A-Za-z]\w)(?![A-Za-z\d])|[\W_]"
)


def keys(text: str, starts: Iterable[int]) -> Iterator[tuple[int, int, str]]:
    """Yield the span and kind of each key that has a marker, or a prefix at one of `starts`."""
    # Where the last match ended. Not reading a match twice keeps the cost linear.
    read_to: dict[tuple[str, Format], int] = {}
    for at, prefix, format in chain(_prefixes(text, starts), _markers(text)):
        if at < read_to.get((prefix, format), 0) or not (span := _match(text, at, prefix, format)):
            continue
        start, end = span
        read_to[prefix, format] = end
        if not (format.may_be_name and _is_name(text[start:at] + text[at + len(prefix) : end])):
            yield start, end, format.kind


def has_prefix(word: str) -> bool:
    """Whether a prefix or marker occurs in a short text."""
    starts = (part.start() for part in re.finditer("[A-Za-z0-9]+", word))
    return any(chain(_prefixes(word, starts), _markers(word)))


@cache
def _by_head() -> dict[str, list[tuple[str, Format]]]:
    """Index the prefixes, as given and in lower case, by their first two characters."""
    index: dict[str, list[tuple[str, Format]]] = {}
    for format in PREFIXED:
        for prefix in format.spellings():
            index.setdefault(prefix[:2], []).append((prefix, format))
    return index


def _prefixes(text: str, starts: Iterable[int]) -> Iterator[tuple[int, str, Format]]:
    index = _by_head()
    for at in starts:
        for prefix, format in index.get(text[at : at + 2], ()):
            if text.startswith(prefix, at):
                yield at, prefix, format


def _markers(text: str) -> Iterator[tuple[int, str, Format]]:
    for marker, format in _MARKERS:
        at = -1
        while (at := text.find(marker, at + 1)) >= 0:
            yield at, marker, format


def _match(text: str, at: int, prefix: str, format: Format) -> tuple[int, int] | None:
    """Return the span of the key whose prefix is at `at`, as issued or all in lower case."""
    is_as_issued = prefix in format.prefixes.split()
    is_lower_case = prefix == prefix.lower()
    for any_case, applies in ((False, is_as_issued), (True, is_lower_case)):
        if not applies:
            continue
        body = _compiled(f"{format.body}(?!<alnum>)", any_case).match(text, at + len(prefix))
        if not body:
            continue
        lead = _compiled(rf"{format.lead}\Z", any_case).search(text, max(0, at - _LONGEST_LEAD), at)
        if lead and not (
            any_case and _compiled("[A-Z]", False).search(text, lead.start(), body.end())
        ):
            return lead.start(), body.end()
    return None


def _is_name(body: str) -> bool:
    """Whether the text after a prefix reads as words, such as `rotation-policy-2025`."""
    body = body[:200]
    in_words = sum(map(len, re.findall(_WORD, body)))
    return in_words >= 0.7 * len(body) and len(re.findall(_RANDOMNESS_SIGN, body)) <= len(body) / 8


@cache
def _compiled(pattern: str, any_case: bool) -> re.Pattern[str]:
    for shorthand, meaning in _SHORTHANDS.items():
        pattern = pattern.replace(shorthand, meaning)
    return re.compile(pattern, re.ASCII | (re.IGNORECASE if any_case else 0))
