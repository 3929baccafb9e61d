"""Reads the manual's pages: the commands that they show, and their links and anchors."""
import re
from collections import Counter, namedtuple

from support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]

# `shown` is the list of output lines, or None. `settings` come from a comment such as <!-- test: status=3 -->.
Command = namedtuple("Command", "line text shown settings is_inline")

PART = re.compile(r"^ *<!-- test: (?P<settings>.*?) -->$"
                  r"|^(?P<indent> *)```(?P<language>\w*)\n(?P<code>(?s:.*?))^ *```$"
                  r"|(?P<prose>(?:^(?! *```| *<!-- test:).+\n?)+)", re.MULTILINE)
CALL = re.compile(r"(?:^|(?<=[\s(]))(?:[\w./~-]*/)?tracemill(?= +(?!/|\w+:|~)[-\w$\"'])")


def calls_tracemill(text):
    return CALL.search(re.sub(r"(^|\s)#.*", "", text)) is not None


def code_lines(part):
    """Each line of a block with its index, where a line that ends in a backslash takes in the next."""
    lines = part["code"].splitlines()
    at = 0
    while at < len(lines):
        first, text = at, lines[at].removeprefix(part["indent"])
        while text.endswith("\\"):
            at += 1
            text = text[:-1] + lines[at].strip()
        yield first, text
        at += 1


def block_commands(part, line, settings):
    commands, shown = [], []
    for index, text in code_lines(part):
        if part["language"] != "console":
            commands.append(Command(line + 1 + index, text.strip(), None, settings, False))
        elif text.startswith("$ "):
            shown = []
            commands.append(Command(line + 1 + index, text[2:], shown, settings, False))
        else:
            shown.append(text)
            if advised := re.fullmatch(r" +\$ (.*)", text):
                commands.append(Command(line + 1 + index, advised[1], None, settings, False))
    return commands


def inline_commands(part, line, settings):
    for span in re.finditer(r"`([^`]+)`", part["prose"]):
        text = " ".join(span[1].replace("\\|", "|").split())
        yield Command(line + part["prose"].count("\n", 0, span.start()), text, None, settings, True)


def commands(text):
    """The commands of a page that call tracemill, in order."""
    found, settings = [], {}
    for part in PART.finditer(text):
        line = text.count("\n", 0, part.start()) + 1
        if part["settings"]:
            settings = dict(word.split("=") for word in part["settings"].split())
            continue
        if part["prose"]:
            found += inline_commands(part, line, settings)
        elif part["language"] != "text":
            found += block_commands(part, line, settings)
        settings = {}
    return [command for command in found if calls_tracemill(command.text)]


def is_shown_by(shown, output):
    """Whether the output has these lines. A line `...` stands for any lines, and `...` at its end for any rest."""
    pattern = ""
    for line in "\n".join(shown).rstrip().splitlines():
        line = line.rstrip()
        if line.strip() == "...":
            pattern += r"(?:.*\n)*?"
        elif line.endswith("..."):
            pattern += re.escape(line[:-3].rstrip()) + r".*\n"
        else:
            pattern += re.escape(line) + r"\n"
    return re.fullmatch(pattern, "".join(line.rstrip() + "\n" for line in output.rstrip().splitlines())) is not None


def prose(text):
    return "\n".join(part["prose"] for part in PART.finditer(text) if part["prose"])


def links(text):
    """The targets of a page's links and pictures, but for those on the web."""
    return re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`\n]+`", "", prose(text)))


def anchors(text):
    """The anchors that GitHub gives to a page's headings."""
    found, seen = set(), Counter()
    for title in re.findall(r"(?m)^#+ +(.*)", prose(text)):
        name = re.sub(r"[^\w -]", "", title.strip().lower()).replace(" ", "-")
        found.add(f"{name}-{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return found
