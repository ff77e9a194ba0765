"""The manual agrees with the code. `python -m tests.service.test_docs` rewrites docs/settings.md."""

import re
from pathlib import Path

from tests.service.test_access import guarded_routes
from whatsit.service.settings import Settings

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
LIMITS = {name for name in Settings.model_fields if re.fullmatch(r"max_\w+|(sign_in|idle|stall|decode)_seconds", name)}
HEAD = """# Settings

<!-- Generated from service/settings.py by `python -m tests.service.test_docs`. -->

Each setting is an option of `whatsit serve` and an environment variable: `--data-dir` is `WHATSIT_DATA_DIR`. The option
wins. Give the key, and a Redis address that holds a password, as variables: other accounts can read a command line.
The settings that bound sizes, counts and waits are under [Limits](limits.md).

| Option | Variable | Default | Meaning |
|---|---|---|---|
"""


def settings_page():
    rows = []
    for name, field in Settings.model_fields.items():
        if name not in LIMITS:
            default = f"`{str(field.default).lower()}`" if isinstance(field.default, str | int) else ""
            rows.append(
                f"| `--{name.replace('_', '-')}` | `WHATSIT_{name.upper()}` | {default} | {field.description} |\n"
            )
    return HEAD + "".join(rows)


def test_the_settings_page_is_current():
    assert (DOCS / "settings.md").read_text() == settings_page()


def test_the_limits_page_has_every_limit_at_its_default():
    stated = {}
    for value, option in re.findall(r"\| ([\d,]+)[^|]*\| `--([\w-]+)`", (DOCS / "limits.md").read_text()):
        stated[option.replace("-", "_")] = int(value.replace(",", ""))
    assert stated == {name: Settings.model_fields[name].default for name in LIMITS}


def test_every_route_and_error_code_is_documented(server):
    manual = (DOCS / "api.md").read_text() + (DOCS / "limits.md").read_text()
    for _, path in guarded_routes(server):
        assert re.sub(r"{\w+_id}", "{id}", path.removeprefix("/users/{user}/")) in manual
    sources = [*(ROOT / "service" / "api").glob("*.py"), *(ROOT / "service" / "library").glob("*.py")]
    sources.remove(ROOT / "service" / "library" / "copying.py")  # Only commands use it.
    sources += (ROOT / "model" / "media").glob("*.py")
    raised = (
        r'(?:Error|Large|Unauthorized|Forbidden|NotFound|Slow|Conflict|Gone|Big|Invalid|Unavailable|Full)\(\s*"(\w+)",'
    )
    codes = {code for path in sources for code in re.findall(raised, path.read_text())}
    assert len(codes) > 30
    assert {code for code in codes if f"`{code}`" not in manual} == set()


if __name__ == "__main__":
    (DOCS / "settings.md").write_text(settings_page())
