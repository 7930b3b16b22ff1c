"""From flags to a model."""

from pathlib import Path
from typing import Any

from fastnb import core
from fastnb.cli import messages
from fastnb.cli.columns import named
from fastnb.cli.deciding import Deciding
from fastnb.cli.flags import Decisions, Kinds, Parameters, TextOptions, flag_of, for_text, given
from fastnb.cli.model_files import refuse_changes, with_parameters
from fastnb.core import MixedNB, TextNB
from fastnb.display import shown
from fastnb.io.reader import Reader


class Recipe:
    def __init__(
        self, kinds: Kinds, parameters: Parameters, text_options: TextOptions, decisions: Decisions
    ) -> None:
        self.deciding = Deciding(decisions)
        self.kinds, self.parameters, self.text = map(given, (kinds, parameters, text_options))
        if self.text.get("min_df", 0.5).is_integer():
            self.text["min_df"] = int(self.text["min_df"])
        self.file = None if text_options.stop_words == "english" else text_options.stop_words
        if (path := self.file) is not None:
            with messages.about(path):
                self.text["stop_words"] = Path(path).read_text("utf-8-sig").split()
        # A wrong value is refused before any file is read.
        self.model({})._settings()
        self._text_model()._settings()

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
            raise ValueError(f"{flag_of(next(iter(others)))} doesn't apply to a LIBSVM file.")
        return model.set_params(**parameters)

    def settled(self, model: Any, X: Any) -> Any:
        """The model with the text options on each column that X shows to be text."""
        if not self.text or model._reads != "table" or hasattr(model, "classes_"):
            return model
        texts = [key for key, kind in model._settled(X)._named_kinds().items() if kind == "text"]
        if not texts:
            flag = flag_of(next(iter(self.text)))
            raise ValueError(f"no column is text, so {flag} does nothing. See --text.")
        return model._clone(columns=model._named_kinds() | dict.fromkeys(texts, self._text_model()))

    def _text_model(self) -> TextNB:
        return TextNB(**for_text(self.parameters), **self.text)

    def apply_to(self, model: Any) -> Any:
        """A saved model takes new parameters, but keeps its columns as they were counted."""
        refuse_changes(self.kinds | self.text)
        return with_parameters(model, **self.parameters)
