"""An executed notebook as a page, with its formulas typeset. For a user's tables, their analysis alone."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from latex2mathml.converter import convert
from markupsafe import Markup
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from papermill.translators import PythonTranslator
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from chemosense.suite.notebooks import Notebook, is_injected, tags
from chemosense.suite.pages import image, render
from chemosense.suite.provenance import shown
from chemosense.suite.runs import Run

_TEXT = 7
"""The level of all that is not a heading."""


@dataclass(frozen=True)
class _Block:
    """A heading, the prose under it, or a code cell with what it showed."""

    html: Markup
    level: int = _TEXT
    outputs: tuple[Markup, ...] | None = None
    anchors: tuple[str, ...] = ()
    skipped: bool = False


class _Typesetter(IPythonRenderer):
    """Formulas become MathML, which a browser draws with no script and no download."""

    def inline_math(self, body: str, display: str = "inline") -> str:
        # The converter would stretch one bar of a norm and not the other.
        return convert(re.sub(r"\\[lr]([Vv]ert)", r"\\\1", body), display=display)

    def block_math(self, body: str) -> str:
        return f'<span class="scroll">{self.inline_math(body, "block")}</span>'


def page_of(notebook: Notebook, run: Run, given: Mapping[str, Any]) -> str:
    """The page of a notebook that ran with these parameters in place of its defaults."""
    defaults = next(cell for cell in notebook["cells"] if "parameters" in tags(cell))
    cells = [cell for cell in notebook["cells"] if cell is not defaults and not is_injected(cell)]
    own = "response" in given and given["response"] is not None
    blocks = [block for cell in cells if not (own and "paper" in tags(cell)) for block in _blocks(cell, own)]
    titles = [block.html.striptags() for block in blocks if block.level == 1 and not own]
    blocks = _without_orphans([block for block in blocks if block.level > 1])
    # `chemosense run` takes over `out`.
    usual = {p.name: p.default.strip('"') for p in PythonTranslator.inspect(defaults) if p.name != "out"}
    return render(
        "notebook.html",
        run=run,
        own=own,
        question=titles[0] if titles else "",
        blocks=blocks,
        given=given,
        parameters={name: shown(value) for name, value in (usual | dict(given)).items()},
        colours=Markup(HtmlFormatter(style="xcode").get_style_defs(".highlight")),
    )


def _blocks(cell: dict[str, Any], own: bool) -> Iterator[_Block]:
    if cell["cell_type"] == "markdown":
        html = MarkdownWithMath(renderer=_Typesetter(escape=False, exclude_anchor_links=True)).render(
            cell["source"]
        )
        for k, part in enumerate(re.split(r"(<h[1-6]>.*?</h[1-6]>)", html)):
            if k % 2:
                text = Markup(part[4:-5])
                yield _Block(text, int(part[2]), anchors=(text.striptags().replace(" ", "-"),))
            elif part.strip():
                yield _Block(Markup(part))
    elif cell["cell_type"] == "code":
        kept = [output for output in cell["outputs"] if not (own and _text(output).startswith("Skipped:"))]
        yield _Block(
            Markup(highlight(cell["source"], PythonLexer(), HtmlFormatter())),
            outputs=tuple(map(_output, kept)),
            anchors=tuple(tag for tag in tags(cell) if tag.startswith("claims-")),
            skipped=bool(cell["outputs"]) and not kept,
        )


def _text(output: dict[str, Any]) -> str:
    return output.get("text") or output.get("data", {}).get("text/plain", "")


def _output(output: dict[str, Any]) -> Markup:
    data = output.get("data", {})
    if "image/png" in data:
        about = output["metadata"].get("image/png", {})
        return image(
            data["image/png"], about.get("alt", "The plot that this cell draws."), about.get("width", "")
        )
    return Markup(data["text/html"]) if "text/html" in data else Markup("<pre>{}</pre>").format(_text(output))


def _without_orphans(blocks: list[_Block]) -> list[_Block]:
    """Drop each skipped cell, the prose that leads to nothing else, and every heading left with nothing."""
    kept: list[_Block] = []
    leads_nowhere = False
    for block in reversed(blocks):
        if block.skipped:
            leads_nowhere = not kept or kept[-1].outputs is None
            continue
        if block.level < _TEXT:
            keep = bool(kept) and kept[-1].level > block.level
        else:
            keep = block.outputs is not None or not leads_nowhere
        if keep:
            kept.append(block)
        leads_nowhere = False
    return kept[::-1]
