"""Moves the contents of memories out of Verilog text and into files for `$readmemh`.

Yosys reads an assignment for each word so slowly that large weights would take most of a build.
"""

import re

_WORD = re.compile(r" +(\S+) *\[\d+\] = \d+'h([0-9a-f]+);\n")
_CONTENTS = re.compile(rf"initial begin\n((?:{_WORD.pattern})++) +end\n")


def with_memory_files(name: str, verilog: str) -> dict[str, str]:
    """The text of each file by its name. `verilog` is Yosys's, which lists all words in order."""
    files: dict[str, str] = {}

    def reading(contents: re.Match[str]) -> str:
        file, words = f"memory{len(files)}.hex", _WORD.findall(contents[1])
        files[file] = "".join(f"{value}\n" for _, value in words)
        return f'initial $readmemh("{file}", {words[0][0]} );\n'

    return {name: _CONTENTS.sub(reading, verilog)} | files
