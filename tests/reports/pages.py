"""Reading a report back as a browser or a spreadsheet would."""

import base64
import csv
from html.parser import HTMLParser
from xml.etree import ElementTree

AWKWARD = ["<script>alert(1)</script>", "=1+1", r"$\frac{$", "_a&b\x0b", "基因"]


class Report(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.tags, self.links, self.text, self.images = folder, set(), [], "", {}
        self.feed((folder / "report.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.links += [attributes[name] for name in ("src", "href") if name in attributes]
        if tag == "img":
            svg = ElementTree.fromstring(base64.b64decode(attributes["src"].partition(",")[2]))
            assert svg.find(".//{*}script") is None
            self.images[attributes["alt"]] = [text.text for text in svg.findall(".//{*}text")]

    def handle_data(self, text):
        self.text += text

    def table(self, name):
        with (self.folder / "tables" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
            return list(csv.reader(file))

    def assert_inert(self):
        assert "script" not in self.tags
        assert all(link.startswith(("#", "data:")) for link in self.links)
        for path in (self.folder / "tables").glob("*.csv"):
            assert not any(cell.startswith("=") for row in self.table(path.stem) for cell in row)
