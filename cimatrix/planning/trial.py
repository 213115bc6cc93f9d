"""Judging a row that is in no file yet."""

from ..catalog.facts import Catalog
from ..config.model import Matrix
from ..config.reader import Source
from ..runtime.plan.fields import BUILT_IN_FIELDS, read_fields
from ..runtime.plan.vocabulary import BadValue
from .ids import row_id
from .resolver import Label, Resolver
from .settings import Settings


class Trial:
    def __init__(self, catalog: Catalog) -> None:
        source = Source("", "{version: 1, defaults: {torch: none}}")
        self.resolver = Resolver(Settings(source, Matrix.model_validate(source.data), catalog))

    def judge(self, row: dict[str, str], env: dict[str, str]) -> tuple[str, str, str]:
        """The row's id and architecture, or else why it is impossible."""
        try:
            given = {
                field: self.resolver.words.value(field, value)
                for field, value in row.items()
                if field in BUILT_IN_FIELDS
            }
            resolved = self.resolver.resolve(given, Label(), excluding=False)
        except BadValue as error:
            return "", "", error.message
        if resolved.obstacle:
            return "", "", resolved.obstacle.refusal.message
        return row_id(read_fields(row | resolved.values), "", env), resolved.values["arch"], ""
