"""From flags to a model."""

from pathlib import Path
from typing import Any

from fastnb import core
from fastnb.cli import messages
from fastnb.cli.columns import named
from fastnb.cli.deciding import Deciding
from fastnb.cli.flags import Decisions, Kinds, Parameters, TextOptions, given
from fastnb.core import MixedNB, MultiLabel, TextNB
from fastnb.display import shown
from fastnb.io.reader import Reader
from fastnb.models import internals


class Recipe:
    def __init__(
        self, kinds: Kinds, parameters: Parameters, text_options: TextOptions, decisions: Decisions
    ) -> None:
        self.deciding = Deciding(decisions)
        self.kinds, self.parameters, self.text = map(given, (kinds, parameters, text_options))
        if self.text.get("min_df", 0.5).is_integer():
            self.text["min_df"] = int(self.text["min_df"])
        if self.text.get("stop_words", "english") != "english":
            with messages.about(path := self.text["stop_words"]):
                self.text["stop_words"] = Path(path).read_text("utf-8-sig").split()
        # A wrong value is refused before any file is read.
        internals.settings_of(self.model({}), 1)
        internals.settings_of(self._text_model(self.parameters), 1)

    def named_kinds(self, reader: Reader) -> dict[str, str]:
        kinds: dict[str, str] = {}
        for kind, flags in self.kinds.items():
            for name in (named(reader, flag) for flag in flags):
                if kinds.setdefault(name, kind) != kind:
                    raise ValueError(
                        f"Column '{shown(name)}' is both --{kinds[name]} and --{kind}."
                    )
        return kinds

    def model(self, kinds: dict[str, str]) -> MixedNB:
        return MixedNB(kinds or None, **self.parameters)

    def sparse_model(self, kinds: dict[str, str]) -> Any:
        """--kind or --numeric gaussian chooses among the models of a matrix."""
        parameters, text = dict(self.parameters), dict(self.text)
        is_gaussian = parameters.get("numeric") == "gaussian" and parameters.pop("numeric")
        kind = "gaussian" if is_gaussian else text.pop("kind", "multinomial")
        model = getattr(core, f"{kind.title()}NB")()
        others = {**self.kinds} if kinds else {}
        if others := others | text | {k: v for k, v in parameters.items() if not hasattr(model, k)}:
            raise ValueError(f"{_flag(others)} doesn't apply to a LIBSVM file.")
        return model.set_params(**parameters)

    def settled(self, model: Any, X: Any) -> Any:
        """The model with the text options on each column that X shows to be text."""
        if not (self.text and isinstance(internals.reader_of(model), MixedNB)) or hasattr(
            model, "classes_"
        ):
            return model
        if isinstance(model, MultiLabel):
            return MultiLabel(self.settled(model.model, X))
        own, kinds = (
            internals.named_kinds(model),
            internals.named_kinds(internals.settled(model, X)),
        )
        if "text" not in kinds.values():
            raise ValueError(f"no column is text, so {_flag(self.text)} does nothing. See --text.")
        text = self._text_model(self.parameters)
        return internals.blank(
            model, columns={**own, **{k: text for k, v in kinds.items() if v == "text"}}
        )

    def _text_model(self, parameters: dict[str, Any]) -> TextNB:
        return TextNB(**_shared(parameters), **self.text)

    def apply_to(self, model: Any) -> Any:
        """A saved model takes new parameters, but keeps its columns as they were counted."""
        if isinstance(model, MultiLabel):
            return model.set_params(model=self.apply_to(model.model))
        fixed = {**self.kinds, **self.text}
        fixed |= {
            name: 0 for name in self.parameters if name == "numeric" or not hasattr(model, name)
        }
        if fixed:
            raise ValueError(f"{_flag(fixed)} can't change a model that is trained already.")
        for column in (getattr(model, "columns", None) or {}).values():
            if isinstance(column, TextNB):
                column.set_params(**_shared(self.parameters))
        return model.set_params(**self.parameters)


def _shared(parameters: dict[str, Any]) -> dict[str, Any]:
    """Those that a text column's own model takes too."""
    return {name: parameters[name] for name in ("alpha", "unseen", "n_jobs") if name in parameters}


def _flag(flags: dict[str, Any]) -> str:
    return "--" + next(iter(flags)).replace("_", "-")
