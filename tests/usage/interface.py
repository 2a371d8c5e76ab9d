# SPDX-License-Identifier: LGPL-2.1-or-later
"""What a build offers its users, as the lines of interface.tsv and the text of docs/elements.md.

After `tests/run.sh --all`, this adds what is new to interface.tsv, and rewrites docs/elements.md
and docs/functions.md:

    PYTHONPATH=tests/conformance /usr/bin/python3 tests/usage/interface.py
"""

import os
import re
import subprocess
from collections import Counter, defaultdict

import functions
from elements import ROOT

PROMISED = ROOT / "tests/usage/interface.tsv"
REFERENCE = ROOT / "docs/elements.md"
TYPES = {
    "gchararray": "text",
    "gint": "int",
    "gdouble": "double",
    "gboolean": "boolean",
    "guint64": "uint64",
}
HEAD = "| Property | Type | Default | Meaning |\n| --- | --- | --- | --- |\n"
INTRODUCTION = """# Elements

<!-- tests/usage/interface.py makes this page from the plugins. -->

[Tensors](tensors.md) has the caps, metas and messages, and [Operators](operators.md) the formulas.
A list of numbers is text, as in `mean=0.485,0.456,0.406`, and a single number applies to all
channels or elements. A property is [unset](changes.md#unset-properties) until you write to it,
and its value may then depend on the model or the caps.
"""


def read_facts(build, wrapper=()):
    paths = {
        "GST_PLUGIN_PATH_1_0": f"{build}/gst:{build}/ext",
        "GST_REGISTRY_1_0": f"{build}/registry.bin",
    }
    text = subprocess.check_output(
        [*wrapper, build / "tests/describe"], env=os.environ | paths, text=True
    )
    facts = [tuple(line.split("\t")) for line in text.splitlines()]
    for header in functions.installed_headers(build):
        facts += [("function", each) for each in functions.declarations(header).values()]
    return list(dict.fromkeys(facts))


def promises(facts):
    """The facts as lines. Descriptions are left out, and each format of a pad gets its own line,
    so that a description may change and a pad may gain formats."""
    newer = {fact[1] for fact in facts if fact[0] == "newer-format"}
    for fact in facts:
        if fact[0] == "newer-format":
            continue
        if fact[0] != "pad":
            yield "\t".join(fact[:-1] if fact[0] in ("element", "property") else fact)
            continue
        for structure in fact[-1].split("; "):
            start, items, end = [*re.split(r"\{ (.*) \}", structure), "", ""][:3]
            end = end.replace("(int)[ 1, 2147483647 ]", "any").replace(
                "(fraction)[ 0/1, 2147483647/1 ]", "any"
            )
            yield from (
                "\t".join([*fact[:-1], start + item + end])
                for item in items.split(", ")
                if item.removeprefix("(string)") not in newer
            )


def promises_for(plugins):
    """The lines of interface.tsv that a build with only these plugins must keep."""
    lines = [line.split("\t") for line in PROMISED.read_text().splitlines()]
    absent = {line[1] for line in lines if line[0] == "element" and line[2] not in plugins}
    types = {(line[3], line[1] in absent) for line in lines if line[0] == "property"}
    # An enum is in the build only if one of the elements that use it is.
    absent |= {name for name, _ in types if (name, False) not in types}
    return {"\t".join(line) for line in lines if line[1] not in absent}


def sections(facts):
    """The page's text for the shared properties, and then for each element."""
    of = defaultdict(list)
    for kind, name, *rest in facts:
        of[kind, name].append(tuple(rest))
    uses = Counter(fact[2:] for fact in facts if fact[0] == "property")
    shared = [
        row for row, count in uses.items() if count >= 5 and row[0] not in ("axis", "epsilon")
    ]

    def table(rows):
        lines = ""
        for name, kind, default, access, meaning in rows:
            kind = TYPES.get(kind) or ", ".join(
                nick for nick, _ in of["value", kind] if nick != "unset"
            )
            unset = default in ("NULL", "unset", str(-(2**31)))
            default = access if access == "read-only" else "" if unset else f"`{default}`"
            meaning = meaning.replace("|", "\\|").replace("*", "\\*")
            lines += f"| `{name}` | {kind} | {default} | {meaning} |\n"
        return lines and f"\n{HEAD}{lines}"

    yield f"\n## Shared properties\n{table(sorted(shared))}"
    for _, name, plugin, summary in sorted(fact for fact in facts if fact[0] == "element"):
        media = {pad: re.match(r"[\w/-]+", caps)[0] for pad, _, _, caps in of["pad", name]}
        pads = ", ".join(f"`{pad}` ({medium})" for pad, medium in sorted(media.items()))
        also = ", ".join(f"`{row[0]}`" for row in of["property", name] if row in shared)
        yield (
            f"\n## {name}\n\n{summary}. Plugin `{plugin}`. Pads: {pads}.\n"
            + table(row for row in of["property", name] if row not in shared)
            + (also and f"\n[Shared](#shared-properties): {also}.\n")
        )


if __name__ == "__main__":
    newest = read_facts(ROOT / "build-newest", [ROOT / "tests/newest-gstreamer.sh"])
    every = list(dict.fromkeys(read_facts(ROOT / "build-tests") + newest))
    lines = {*PROMISED.read_text().splitlines(), *promises(every)}
    PROMISED.write_text("".join(f"{line}\n" for line in sorted(lines)))
    REFERENCE.write_text(INTRODUCTION + "".join(sections(every)))
    functions.REFERENCE.write_text(functions.page(ROOT / "build-tests"))
