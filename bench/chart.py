"""Draws docs/images/speed.svg from the first table of docs/performance.md."""

from html import escape

from harness import ROOT

SHOWN = {
    "good model, tall (log loss)": "fit 1,000,000 × 28",
    "good model, mid (log loss)": "fit 200,000 × 256",
    "good model, fashion-10 (log loss)": "fit Fashion-MNIST",
    "good model, sparse (log loss)": "fit sparse 300,000 × 47,000",
    "file tall": "268 MB CSV to model",
    "file mixed": "mixed table to model",
    "text banking77": "banking77 text to model",
    "auto, tables, CatBoost": "--auto on 28 tables",
    "tagger, file to model, ewt": "treebank to tagger",
}
LEFT, WIDTH, ROW = 200, 300, 28


def main() -> None:
    lines = (ROOT / "docs/performance.md").read_text().splitlines()
    rows = {
        cells[0]: cells
        for line in lines
        if (cells := [cell.strip() for cell in line.strip("|").split("|")])
    }
    ratios = {name: float(rows[name][4].rstrip("×")) for name in SHOWN}
    unit, height = WIDTH / max(ratios.values()), ROW * len(SHOWN) + 44
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="780" height="{height}"',
        'font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{LEFT}" y="20" font-weight="bold">Times as fast as the fastest peer</text>',
    ]
    for i, (name, ratio) in enumerate(ratios.items()):
        y, end = 34 + ROW * i, LEFT + ratio * unit
        parts += [
            f'<text x="{LEFT - 8}" y="{y + 15}" text-anchor="end">{SHOWN[name]}</text>',
            f'<rect x="{LEFT}" y="{y}" width="{end - LEFT:.0f}" height="20" fill="#1f6fb2"/>',
            f'<text x="{end + 6:.0f}" y="{y + 15}">{ratio:g}× {escape(rows[name][2])}</text>',
        ]
    (ROOT / "docs/images/speed.svg").write_text("\n".join([*parts, "</svg>\n"]))


if __name__ == "__main__":
    main()
