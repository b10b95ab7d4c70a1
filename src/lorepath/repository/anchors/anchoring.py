"""Recording what a memory points at in a working tree."""

from lorepath import limits
from lorepath.domain.memory import Anchors, MemoryRecord
from lorepath.repository.anchors import mentions
from lorepath.repository.anchors.tree import Tree
from lorepath.repository.git import Repository

_MOST_FILES = 100


def of(memory: MemoryRecord, checkout: Repository | None) -> Anchors | None:
    """A memory's anchors as its checkout is now. None without a checkout, or without git."""
    if checkout is None:
        return None
    tree = Tree(checkout, limits.CODE_SEARCH_SECONDS)
    head = tree.git("rev-parse", "--quiet", "--verify", "HEAD")
    if head is None:
        return None
    text = mentions.text_of(memory)
    given = [*memory.files[:_MOST_FILES], *mentions.paths(text)]
    found = {written: path for written in given if (path := _meant(tree, written, memory))}
    paths = tree.not_ignored(list(dict.fromkeys(found.values())))
    names = mentions.names(text, but=set(found))

    anchors = Anchors(commit=head.decode().strip() or None, files=tuple(paths))
    if files := [path for path in paths if not tree.is_folder(path)]:
        places = {name: [path for path in files if tree.has(path, name)] for name in names}
        anchors.names = {name: files for name, files in places.items() if files}
    else:
        anywhere = tree.places(names) or {}
        anchors.loose_names = {name: files for name, files in anywhere.items() if files}
    return anchors


def _meant(tree: Tree, written: str, memory: MemoryRecord) -> str | None:
    """The existing file or folder that a written path means. It may be only the path's end."""
    path = tree.relative(written)
    if path is None:
        return None
    if tree.exists(path):
        # A word in backticks, such as `test`, is no mention of the folder of that name.
        is_a_word = written == path and "/" not in path and written not in memory.files
        return None if is_a_word and tree.is_folder(path) else path
    longer = tree.only_file_ending_in(path) if "." in path or "/" in path else None
    return longer if longer and tree.exists(longer) else None
