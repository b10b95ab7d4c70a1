"""A folder of notes for a test to change and import."""


class Vault:
    def __init__(self, folder, graph):
        self.folder, self.graph = folder, graph
        folder.mkdir()

    def write(self, files):
        for path, text in files.items():
            file = self.folder / (path if "." in path[-5:] else f"{path}.md")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text if isinstance(text, bytes) else text.encode())

    def mirror(self, files=None):
        self.write(files or {})
        return self.graph.import_file(self.folder)

    def move(self, old, new):
        (self.folder / new).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / f"{old}.md").rename(self.folder / f"{new}.md")

    def remove(self, path):
        (self.folder / f"{path}.md").unlink()

    def placeholders(self):
        memories = [self.graph.get(hit.id) for hit in self.graph.search(limit=1_000)]
        return sorted(one.title for one in memories if one.context.get("placeholder"))

    def links(self, name):
        """Where a note's links lead: a path, or the title of a placeholder, with any label."""
        hits = self.graph.related(name, direction="out", max_depth=1, limit=1_000)
        places = {hit.id: self.graph.get(hit.id).context.get("source_path") for hit in hits}
        return {(hit.relation.label, places[hit.id] or hit.title) for hit in hits}

    def leads_to(self, name):
        return {place for _, place in self.links(name)}


def names(nodes):
    return sorted(node.name for node in nodes)
