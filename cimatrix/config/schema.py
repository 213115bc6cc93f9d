"""The JSON Schema of `matrix.yml`, for editors."""

from ..runtime.records import Json
from .catalog import CatalogPatch
from .model import Matrix


def json_schema() -> Json:
    schema = Matrix.model_json_schema()
    catalog = CatalogPatch.model_json_schema()
    schema["$defs"] |= catalog.pop("$defs")
    schema["properties"]["catalog"] |= catalog
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **schema,
        "title": "cimatrix matrix.yml",
    }
