"""The languages whose definitions are read, by the ending of a file's name."""

from typing import NamedTuple


class Language(NamedTuple):
    # The module with tree-sitter's grammar, and its function that returns that.
    module: str
    function: str = "language"
    has_macros: bool = False


_JAVASCRIPT = Language("tree_sitter_javascript")
_TYPESCRIPT = Language("tree_sitter_typescript", "language_typescript")
_BY_ENDING = {
    **dict.fromkeys(["py", "pyi"], Language("tree_sitter_python")),
    **dict.fromkeys(["js", "jsx", "mjs", "cjs"], _JAVASCRIPT),
    **dict.fromkeys(["ts", "mts", "cts"], _TYPESCRIPT),
    "tsx": Language("tree_sitter_typescript", "language_tsx"),
    "go": Language("tree_sitter_go"),
    "rs": Language("tree_sitter_rust"),
    "java": Language("tree_sitter_java"),
    **dict.fromkeys(["c", "h"], Language("tree_sitter_c", has_macros=True)),
}
# A larger file is generated, and would take over a tenth of a second to parse.
LARGEST_FILE = 1_500_000


def of(path: str) -> Language | None:
    return None if path.endswith(".min.js") else _BY_ENDING.get(path.rpartition(".")[2])
