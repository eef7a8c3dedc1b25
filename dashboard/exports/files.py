"""A figure as a file. Images are drawn in a headless Chrome by the script that the export dialog uses."""

import asyncio
import base64
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ...analysis import settings
from ...analysis.errors import InputError
from ..components.card import GRAPH_CONFIG
from ..controller.screen import as_json
from .figures import Sheet

_DRAWING_S = 120
_SCRIPTS = {
    "svg": "spikelensPrinting.svg(sheet)",
    "png": """spikelensPrinting.png(sheet).then((file) => new Promise((resolve) => {
        const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result) });
        reader.readAsDataURL(file);
    }))""",
    "pdf": """spikelensPrinting.svg(sheet).then(async (svg) => {
        const page = `@page { size: ${sheet.width_mm}mm ${sheet.height_mm}mm; margin: 0 }`;
        document.body.innerHTML = `<style>${page} body > svg { position: fixed; inset: 0 }</style>${svg}`;
        document.body.offsetHeight;
        await document.fonts.ready;
        return "";
    })""",
}
# One Chrome at a time, and away from any event loop that a notebook runs.
_drawing = ThreadPoolExecutor(1, "figures")


def write_figure(sheet: Sheet, path: Path, caption: str | None = None) -> None:
    """A caption goes into a text file of the same name."""
    ending = path.suffix.lower().removeprefix(".")
    if ending not in ("html", *_SCRIPTS):
        raise InputError(f"{path.name}: a figure's name ends in .html, .svg, .png or .pdf. Rename it.")
    content = _web_page(sheet) if ending == "html" else rendered(sheet, ending)
    try:
        path.write_bytes(content)
        if caption is not None:
            path.with_suffix(".txt").write_text(f"{caption}\n", "utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


def font_rules(fonts: list[dict[str, str]]) -> str:
    rule = "@font-face {{ font-family: {family}; font-weight: {weight}; src: {source} }}"
    return "".join(rule.format(**face) for face in fonts)


def _web_page(sheet: Sheet) -> bytes:
    import plotly.io

    page: str = plotly.io.to_html(sheet["figure"], GRAPH_CONFIG, validate=False)
    return page.replace("</head>", f"<style>{font_rules(sheet['fonts'])}</style></head>", 1).encode()


def rendered(sheet: Sheet, ending: str) -> bytes:
    try:
        from choreographer.errors import BrowserFailedError, ChromeNotFoundError
    except ImportError:
        raise InputError(
            f"A .{ending} figure needs the figures extra: pip install kaleido. An .html one does not."
        ) from None
    try:
        return _drawing.submit(asyncio.run, asyncio.wait_for(_draw(sheet, ending), _DRAWING_S)).result()
    except (ChromeNotFoundError, BrowserFailedError):
        raise InputError(
            f"A .{ending} figure needs Chrome or Chromium. Install one, or write .html."
        ) from None


async def _draw(sheet: Sheet, ending: str) -> bytes:
    from choreographer import Browser
    from plotly.offline import get_plotlyjs

    printing = (settings.SHIPPED / "assets" / "printing.js").read_text("utf-8")
    script = f"{get_plotlyjs()};\n{printing};\nconst sheet = {as_json(sheet).decode()};\n{_SCRIPTS[ending]}"
    async with Browser(headless=True) as browser:
        tab = await browser.create_tab("about:blank")

        async def command(name: str, **parameters: Any) -> Any:
            answer = await tab.send_command(name, parameters)
            if failure := answer.get("error") or answer["result"].get("exceptionDetails"):
                raise RuntimeError(f"Chrome could not draw the figure: {failure}")
            return answer["result"]

        drawn = await command("Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True)
        text: str = drawn["result"]["value"]
        if ending == "pdf":
            text = (await command("Page.printToPDF", preferCSSPageSize=True, pageRanges="1"))["data"]
    return text.encode() if ending == "svg" else base64.b64decode(text.rpartition(",")[2])
