"""A Griffe extension, which lets the reference show the constructors of the estimators."""

from typing import Any

import griffe


class FieldsAsParameters(griffe.Extension):
    """`parameters_as_fields` makes a dataclass, which cannot be seen without running it."""

    def on_class_instance(self, *, cls: griffe.Class, **_: Any) -> None:
        for decorator in cls.decorators:
            if str(decorator.value) == "parameters_as_fields":
                decorator.value = griffe.ExprName("dataclasses.dataclass")
