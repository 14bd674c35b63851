"""Pages, as headless Chromium lays them out and prints them."""
import json
import re
import subprocess

from support.product import PATIENCE


def chromium(page, *flags):
    return subprocess.run(["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--no-first-run",
                           "--disable-background-networking", f"--user-data-dir={page.parent}/profile",
                           *flags, page.as_uri()],
                          capture_output=True, text=True, check=True, timeout=PATIENCE).stdout


def sheets(page):
    """On US Letter, which is shorter than A4."""
    pdf = page.with_suffix(".pdf")
    chromium(page, "--no-pdf-header-footer", f"--print-to-pdf={pdf}")
    return len(re.findall(rb"/Type\s*/Page\b", pdf.read_bytes()))


def evaluate(page, expression, width=1280):
    probe = page.with_name("probe.html")
    script = f"<script>document.title = 'answer ' + JSON.stringify({expression})</script>"
    probe.write_text(page.read_text("utf-8").replace("</body>", script + "</body>"), "utf-8")
    loaded = chromium(probe, f"--window-size={width},900", "--dump-dom")
    return json.loads(re.search("<title>answer (.*)</title>", loaded)[1])
