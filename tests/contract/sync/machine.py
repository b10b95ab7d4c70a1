"""A state machine: three people with skewed clocks make every kind of write, and sync by real git.

Each write puts in a word of its own. What becomes of a word is judged from exports alone, so the
judge knows nothing of versions or merges.
"""

import itertools
import json
import os
import random
import re
from collections import defaultdict
from contextlib import suppress

import lorepath
from lorepath.base import times
from lorepath.exchange.sync import files
from tests.contract.building import dump, ids, import_data, lines, note
from tests.contract.sync.team import is_withheld, shared

SKEWS = {"ada": 0, "bob": 3 * times.DAY, "eve": -3 * times.DAY}
WEIGHTS = {
    "sync": 22,
    "store": 3,
    "append": 12,
    "rewrite": 4,
    "retitle": 4,
    "link": 12,
    "unlink": 3,
    "delete": 4,
    "restore": 6,
    "merge": 7,
    "revert": 1,
    "confirm": 1,
    "undo": 4,
    "redact": 6,
    "purge": 2,
    "make_private": 2,
    "retag": 1,
    "merge_private": 1,
    "share": 2,
    "export": 3,
    "import_": 4,
    "backup": 2,
    "roll_back": 2,
}


def words(value):
    return set(
        re.findall(r"(?:word|private)\d+x", value if isinstance(value, str) else json.dumps(value))
    )


def rows(graph):
    """A store's rows, with each revision's content spelled out, since a delta can split a word."""
    _, *found, _ = map(json.loads, dump(graph).splitlines())
    for row in found:
        text = row.get("content")
        for revision in reversed(row.get("revisions", ())):
            parts = revision.get("content", [text])
            text = "".join(one if isinstance(one, str) else text[slice(*one)] for one in parts)
            revision["content"] = text
    return found


def present(found):
    """Each word of a live memory or of a link that has not ended, with that row's id."""
    return {
        (word, row["id"])
        for row in found
        if not row.get("deleted_at") and not row.get("valid_until")
        for word in words([row.get(name) for name in ("title", "content", "context")])
    }


class Machine:
    def __init__(self, team, seed, monkeypatch):
        self.team = team
        self.random = random.Random(seed)
        self.counter = itertools.count(1)
        self.name = "ada"
        ticks = itertools.count(1_800_000_000 * times.SECOND, 1_000)
        monkeypatch.setattr(times, "now", lambda: next(ticks) + SKEWS[self.name])
        monkeypatch.setattr(os, "urandom", random.Random(seed).randbytes)
        self.graphs = {name: team.member(name) for name in SKEWS}
        self.log = [["ada", "begin"]]
        # The words that were acknowledged, and those that someone who saw them has taken away.
        self.written, self.replaced = set(), set()
        self.redacted, self.purged_words, self.purged = set(), set(), set()
        self.private = {}
        self.unsent_purges = defaultdict(set)
        # The memories that were reported in conflict, and those that an import has brought back.
        self.conflicts, self.imported = set(), set()
        self.exports, self.backups = [], {}
        self.moments = defaultdict(list)

    @property
    def graph(self):
        return self.graphs[self.name]

    def run(self, steps):
        for _ in range(4):
            self.store()
        self.export()
        # A store may begin with an export, or with nothing.
        for self.name in SKEWS:
            (self.sync if self.name == "ada" or self.random.random() < 0.7 else self.import_)()
        for _ in range(steps):
            self.name = self.random.choice(list(SKEWS))
            (action,) = self.random.choices(list(WEIGHTS), WEIGHTS.values())
            self.step(action)
        self.come_to_rest()

    def step(self, action):
        self.found = rows(self.graph)
        self.moments[self.name].append(times.now())
        self.log.append([self.name, action])
        with suppress(lorepath.ValidationError, lorepath.NotFoundError, lorepath.CycleError):
            getattr(self, action)()
        if action not in ("sync", "import_", "export", "backup", "roll_back"):
            before, after = present(self.found), present(rows(self.graph))
            gone = {word for word, _ in before - after}
            # These move text from one memory to another, and must not lose any.
            moved = {word for word, _ in after} if action in ("merge", "restore") else set()
            self.replaced |= gone - moved

    # What a write is made of

    def word(self, kind="word"):
        word = f"{kind}{next(self.counter)}x"
        if kind == "private":
            self.private[word] = self.name
        self.log[-1].append(word)
        return word

    def choose(self, options):
        if not options:
            raise lorepath.NotFoundError("There is nothing to choose from.")
        chosen = self.random.choice(options)
        self.log[-1].append(chosen["id"][:4] if isinstance(chosen, dict) else "")
        return chosen

    def memory(self, *, deleted=False, private=False, but=None):
        return self.choose(
            [
                row
                for row in self.found
                if row["kind"] == "memory" and bool(row["deleted_at"]) == deleted and row is not but
                if private is None or is_withheld(row) == private
            ]
        )

    def acknowledged(self, write, kind="word"):
        write(word := self.word(kind))
        self.written.add(word)

    # The writes

    def store(self):
        self.acknowledged(lambda word: note(self.graph, "Note", f"first {word}\nmiddle\nlast"))

    def append(self):
        row = self.memory(private=None)
        kind = "private" if is_withheld(row) else "word"
        self.acknowledged(lambda word: self.graph.update(row["id"], append=f"and {word}"), kind)

    def rewrite(self):
        row = self.memory()
        text = row["content"].split("\n")

        def write(word):
            text[self.random.randrange(len(text))] = f"now {word} instead"
            self.graph.update(row["id"], content="\n".join(text))

        self.acknowledged(write)

    def retitle(self):
        id, importance = self.memory()["id"], self.random.random()
        self.acknowledged(lambda word: self.graph.update(id, title=word, importance=importance))

    def link(self):
        source = self.memory()
        type = self.random.choice(["DEPENDS_ON", "DEPENDS_ON", "RELATED_TO"])
        triple = source["id"], type, self.memory(but=source)["id"]
        if self.random.random() < 0.5:
            self.graph.link(*triple, strength=self.random.random())
        else:
            self.acknowledged(lambda word: self.graph.link(*triple, context=f"as {word} says"))

    def unlink(self):
        current = [row for row in self.found if row.get("valid_until", 1) is None]
        self.graph.unlink(id=self.choose(current)["id"])

    def delete(self):
        self.graph.delete(self.memory()["id"])

    def restore(self):
        self.graph.restore(self.memory(deleted=True)["id"])

    def merge(self):
        survivor = self.memory()
        self.graph.merge(survivor["id"], [self.memory(but=survivor)["id"]])

    def revert(self):
        row = self.memory()
        self.graph.revert(row["id"], self.random.randint(1, len(row.get("revisions", ())) + 1))

    def confirm(self):
        self.graph.confirm(self.memory()["id"])

    def undo(self):
        author = self.random.choice(list(SKEWS))
        since = self.choose(self.moments[author][-3:])
        self.log[-1].append(author)
        self.graph.undo(author=author, since=times.to_datetime(since))

    def redact(self):
        row = self.memory(private=None)
        own = [one for one in self.found if row["id"] in (one["id"], one.get("from_memory_id"))]
        word = self.choose(sorted(words(own)))
        self.log[-1].append(word)
        if not row["extra"].get("sync_sharing"):
            self.sync()
        self.graph.redact(row["id"], word)
        self.redacted.add(word)

    def purge(self):
        row = self.memory(deleted=self.random.random() < 0.5)
        ends = ("id", "from_memory_id", "to_memory_id")
        seen = words([one for one in self.found if row["id"] in map(one.get, ends)])
        self.graph.purge(row["id"])
        self.replaced |= seen
        self.purged_words |= seen
        if row["extra"].get("sync_sharing"):
            self.unsent_purges[self.name].add(row["id"])

    def make_private(self):
        id = self.memory()["id"]

        def write(word):
            if self.random.random() < 0.5:
                self.graph.update(id, tags=["private"], append=word)
            else:
                self.graph.update(id, append=f"<private>{word}</private>")

        self.acknowledged(write, "private")

    def retag(self):
        self.graph.update(self.memory(private=True)["id"], tags=[])

    def merge_private(self):
        self.graph.merge(self.memory()["id"], [self.memory(private=True)["id"]])

    def share(self, id=None):
        """Edit a withheld memory's private words out, and release the rest."""
        memory = self.graph.get(id or self.memory(private=True)["id"])
        self.replaced |= words(memory.content) & self.private.keys()
        self.graph.update(memory.id, content=re.sub(r"private\d+x", "gone", memory.content))
        self.graph.share(memory.id)

    def export(self):
        """Export all but what is private, for anyone to import later."""
        header, *found, _ = map(json.loads, dump(self.graph).splitlines())
        hidden = {row["id"] for row in rows(self.graph) if re.search(r"private\d", str(row))}
        memories = [row for row in found if row["kind"] == "memory" and row["id"] not in hidden]
        kept = {row["id"] for row in memories}
        links = [
            row for row in found if {row.get("from_memory_id"), row.get("to_memory_id")} <= kept
        ]
        end = {"kind": "end", "memories": len(memories), "relationships": len(links)}
        self.exports.append(lines([header, *memories, *links, end]))

    def import_(self):
        before = {row["id"] for row in rows(self.graph)}
        report = import_data(self.graph, self.choose(self.exports))
        added = {row["id"] for row in rows(self.graph)} - before
        self.imported |= added
        self.unsent_purges[self.name] -= added
        self.conflicts.update(re.findall(r"A conflict in '([^']+)'", " ".join(report.notes)))
        # An import reports cycles and leaves them to the user.
        before = present(rows(self.graph))
        while cycles := self.graph.detect_cycles().results:
            first, second = ids(cycles[0].nodes)[:2]
            self.graph.unlink(first, cycles[0].type, second)
        self.replaced |= {word for word, _ in before - present(rows(self.graph))}

    def backup(self):
        self.backups[self.name] = self.graph.backup(
            self.team.folder / f"{next(self.counter)}.backup"
        )

    def roll_back(self):
        backup = self.choose([self.backups[self.name]] if self.name in self.backups else [])
        # A rollback takes back an erasure that was not sent, as it does any other change.
        if any(
            name == self.name and action in ("redact", "purge") for name, action, *_ in self.log
        ):
            self.sync(pull=False)
        before = words(rows(self.graph))
        self.graph.roll_back(backup)
        self.replaced |= before - words(rows(self.graph)) - words(self.team.tip())

    def sync(self, pull=None):
        pull = self.random.random() < 0.2 if pull is None else pull
        result = self.graph.sync(pull=pull)
        if not pull:
            self.purged |= self.unsent_purges.pop(self.name, set())
        self.conflicts.update(ids(result.conflicts))
        return result

    # The verdict

    def come_to_rest(self):
        """Sync in turn until a whole round exchanges nothing."""
        quiet = 0
        for self.name in itertools.islice(itertools.cycle(SKEWS), 18):
            result = self.sync(pull=False)
            quiet = 0 if result.sent or result.received else quiet + 1
            for held in result.held_back:
                if "lorepath share" in held.reason and "withdrawn" not in held.reason:
                    self.share(held.id)
                    quiet = 0
            if quiet == len(SKEWS):
                return
        raise AssertionError("the stores never come to rest")

    def check(self):
        found = {name: rows(graph) for name, graph in self.graphs.items()}
        self.check_agreement()
        self.check_nothing_is_lost([row for some in found.values() for row in some])
        self.check_nothing_leaks(found)
        for graph in self.graphs.values():
            checkup = graph.doctor()
            assert not checkup.cycles, "there is a cycle"
            assert checkup.ok

    def check_agreement(self):
        # One that is merged into a withdrawn memory stays as it was for the others, and is named.
        held = {one.id for graph in self.graphs.values() for one in graph.sync().held_back}
        first, *others = (shared(graph, but=held) for graph in self.graphs.values())
        assert others == [first, first], "the stores disagree"
        _, links = first
        assert len({(frozenset(link[:2]), link[2]) for link in links}) == len(links), (
            "a link is current twice"
        )

    def check_nothing_is_lost(self, found):
        ends = ("id", "from_memory_id", "to_memory_id")
        in_conflict = words(
            [row for row in found if not self.conflicts.isdisjoint(map(row.get, ends))]
        )
        kept = {word for word, _ in present(found)} | in_conflict
        lost = self.written - kept - self.replaced - self.redacted
        assert not lost, f"text is lost: {lost}"

    def check_nothing_leaks(self, found):
        tip = self.team.tip()
        # A purge leaves the text in a survivor, and a redaction can't follow it there.
        erased = self.redacted - self.purged_words
        assert not erased & words(tip), f"redacted text is on the branch: {erased & words(tip)}"
        assert not self.private.keys() & words(self.team.history()), "private text is on the branch"
        for id in self.purged:
            file = self.team.git("show", f"lorepath:{files.path_of(id)}")
            assert '"purged"' in file and not words(file), "a purged memory is on the branch"
        for name, some in found.items():
            held = words(some)
            assert not erased & held, f"redacted text is with {name}: {erased & held}"
            assert all(self.private[word] == name for word in held & self.private.keys()), (
                "private text has left"
            )
            kept = self.purged & {row["id"] for row in some}
            assert kept <= self.conflicts | self.imported, "a purged memory is still in a store"
