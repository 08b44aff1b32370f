"""Finds the options and the examples in the manual, the README and each tool's help."""

import os
import re
from pathlib import Path
from typing import Iterator, NamedTuple

from tools import run

ROOT = Path(os.environ["ROOT"])
TOOLS = sorted({path.stem for path in (ROOT / "cmd").iterdir()} - {"tensorutils"})
PAGES = sorted((ROOT / "man").glob("*.[1-9]"))


class Example(NamedTuple):
    place: str
    script: str


def help_of(form: str) -> str:
    return run(f"{form} --help").decode()


def helps() -> dict[str, str]:
    return {form: help_of(form) for form in [*TOOLS, "tgen scene"]}


def options_in_help(text: str) -> set[str]:
    """Long and short ones, with their dashes."""
    rows = re.findall(r"^  (?:(-\w), |    )(--[\w-]+)", text, re.MULTILINE)
    return {option for row in rows for option in row if option}


def options_accepted(tool: str) -> set[str]:
    """All that bash completes, with the short ones."""
    script = run(f"{tool} --completion bash").decode()
    return set(re.findall(r"(?:^ +|\| )(--?\w[\w-]*)", script, re.MULTILINE))


def options_in_page(name: str, macro: str = r"\w+") -> set[str]:
    """Those on the lines that begin with that macro."""
    lines = re.findall(rf"^\.(?={macro}\b).*", (ROOT / "man" / name).read_text(), re.MULTILINE)
    return {"-" + flag for flag in re.findall(r"\bFl (-?\w[\w-]*)", "\n".join(lines))}


def displays(page: str) -> Iterator[tuple[str, str]]:
    """Each literal display of a page in mdoc, with the name of its section."""
    for section in page.split("\n.Sh "):
        for block, lines in re.findall(r"^\.Bd -literal[^\n]*\n(.*?)^\.Ed|((?:^\.Dl [^\n]*\n)+)",
                                       section + "\n", re.MULTILINE | re.DOTALL):
            text = block or re.sub(r'^\.Dl (?:"(.*)"$)?', r"\1", lines, flags=re.MULTILINE)
            yield section.split("\n")[0], text.replace(r"\&", "").replace(r"\e", "\\")


def examples() -> Iterator[Example]:
    """A display outside EXAMPLES counts if it calls a tool. Others show formats and formulas."""
    calls_tool = re.compile(rf"(^|[|(;$] ?| {{4}})({'|'.join(TOOLS)})( |$)", re.MULTILINE)
    for page in PAGES:
        for section, text in displays(page.read_text()):
            if section == "EXAMPLES" or calls_tool.search(text):
                yield Example(page.name, text)
    for text in re.findall(r"^```(?:sh|console)\n(.*?)^```", (ROOT / "README.md").read_text(),
                           re.MULTILINE | re.DOTALL):
        yield Example("README.md", text)
    for form, text in helps().items():
        lines = text.split("\nExamples:\n")[1].split("\n\n")[0]
        yield Example(f"{form} --help", re.sub(r"(?m)^  ", "", lines) + "\n")
