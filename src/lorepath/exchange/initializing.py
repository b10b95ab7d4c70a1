"""`init`: mirroring a repository's documents into its project, and refreshing that mirror."""

from lorepath.errors import ValidationError
from lorepath.exchange.formats.source import Options
from lorepath.exchange.importer import import_source
from lorepath.exchange.mirrors.repository.source import RepositorySource
from lorepath.repository import documents, git
from lorepath.repository.git import Repository
from lorepath.results import InitReport
from lorepath.stores.protocol import Store

_PLANS = (".beads/issues.jsonl", ".taskmaster/tasks/tasks.json")


def init(store: Store, project: str, checkout: Repository, options: Options) -> InitReport:
    if not git.program():
        raise ValidationError(
            "`init` reads the committed files with git, which is not on the PATH."
        )
    tip = documents.default_tip(checkout)
    if tip is None:
        checkout.refuse_if_unusable()
        raise ValidationError(
            f"Git finds no commit in {checkout.top}, and `init` reads only committed files."
        )
    report = _mirror(store, RepositorySource(project, checkout, tip), options)
    report.imported.notes += [
        f"The repository also has a task plan. To import it: lorepath import {plan}"
        for plan in _PLANS
        if (checkout.top / plan).is_file()
    ]
    return report


def refresh(
    store: Store, project: str, checkout: Repository, options: Options
) -> InitReport | None:
    """Update a project's mirror. Return None if the default branch has no new changes."""
    tip = documents.default_tip(checkout)
    if tip is None:
        return None
    source = RepositorySource(project, checkout, tip)
    with store.snapshot():
        has_news = source.has_news(store)
    return _mirror(store, source, options) if has_news else None


def _mirror(store: Store, source: RepositorySource, options: Options) -> InitReport:
    import_source(store, source, source.name, options)
    return source.found
