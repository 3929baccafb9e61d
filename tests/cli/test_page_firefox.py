"""The HTML page in Firefox. The other tests of the page use Chromium."""
import support
from firefox import Firefox
from support import folded, run, trace, weight_under

COUNT_COLOURS = """(canvas => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const colours = new Set();
    for (let at = 0; at < data.length; at += 4) colours.add(data[at] << 16 | data[at + 1] << 8 | data[at + 2]);
    return colours.size;
})(document.getElementById("%s"))"""


class PageInFirefox(support.TestCase):
    def test_it_draws_searches_and_goes_back(self):
        page = self.tmp / "page.html"
        run("convert", trace("gc"), "-p", "alloc", "-o", page)
        stacks = folded(trace("gc"), "-p", "alloc")
        firefox = Firefox(self.addCleanup)

        def value(name):
            return int(firefox.evaluate(f"document.getElementById('{name}').dataset.value"))

        firefox.open(page.as_uri())
        self.assertEqual(firefox.text("#failure"), "")
        self.assertEqual(value("total"), stacks.total())
        for canvas in "graph", "strip":
            firefox.wait_until(f"{COUNT_COLOURS % canvas} > 3")

        firefox.type("#search", "workload.")
        self.assertEqual(value("matched"), weight_under(stacks, "Workload."))
        firefox.click("#invert")
        self.assertIn("invert=true", firefox.evaluate("location.hash"))
        firefox.evaluate("history.back()")
        firefox.wait_until("!document.getElementById('invert').checked")
        self.assertEqual(value("matched"), weight_under(stacks, "Workload."))
