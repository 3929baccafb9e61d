"""Every page is listed, and every link, anchor and name of a page leads somewhere."""
import re
import unittest

import manual
from support import ROOT

CODE = [ROOT / "Makefile", *(ROOT / "scripts").iterdir(), *(ROOT / "src").rglob("*")]


def exists(path, anchor):
    return path.exists() and (not anchor or anchor in manual.anchors(path.read_text()))


class Links(unittest.TestCase):
    maxDiff = None

    def test_the_readme_lists_every_page(self):
        listed = {target.partition("#")[0] for target in manual.links((ROOT / "README.md").read_text())}
        self.assertEqual([page.name for page in (ROOT / "docs").glob("*.md") if f"docs/{page.name}" not in listed], [])

    def test_every_link_leads_to_a_file_and_a_heading(self):
        broken = []
        for page in (*manual.PAGES, ROOT / "testdata/README.md"):
            for target in manual.links(page.read_text()):
                name, _, anchor = target.partition("#")
                if not exists(page.parent / name if name else page, anchor):
                    broken.append(f"{page.relative_to(ROOT)}: {target}")
        self.assertEqual(broken, [])

    def test_every_page_that_a_message_or_a_comment_names_exists(self):
        broken = [f"{path.relative_to(ROOT)}: {name}#{anchor}" for path in CODE if path.is_file()
                  for name, anchor in re.findall(r"(docs/[\w-]+\.md)(?:#([\w-]+))?", path.read_text(errors="replace"))
                  if not exists(ROOT / name, anchor)]
        self.assertEqual(broken, [])
