"""From flags to a model's columns, parameters and rule."""

from pathlib import Path
from typing import Any

from fastnb import core
from fastnb.cli import messages
from fastnb.cli.app import Learning
from fastnb.cli.data import named
from fastnb.cli.deciding import Deciding
from fastnb.cli.flags import flag_of, for_text, given
from fastnb.cli.model_files import refuse_changes, with_parameters
from fastnb.core import MixedNB, TextNB
from fastnb.display import shown
from fastnb.io.reader import Reader
from fastnb.models.sequence import SequenceNB

WRITTEN = ("decimal", "date_format", "missing")  # flags that are parameters too


class Recipe:
    def __init__(self, flags: Learning) -> None:
        self.reading, self.folding = flags.reading, flags.folding
        if flags.folding.group and flags.folding.time:
            raise ValueError("Pass --group or --time, not both: a group may span the periods.")
        self.deciding = Deciding(flags.decisions, flags.goals.coverage is not None)
        self.kinds, self.parameters = given(flags.kinds), given(flags.parameters)
        self.text, self.sequences = given(flags.text_options), given(flags.sequences)
        self.inputs = [flags.goals.unlabelled, flags.reading.taxonomy]
        if self.text.get("min_df", 0.5).is_integer():
            self.text["min_df"] = int(self.text["min_df"])
        if (path := self.text.get("stop_words", "english")) != "english":
            self.inputs.append(path)
            with messages.about(path):
                self.text["stop_words"] = Path(path).read_text("utf-8-sig").split()
        # A wrong value is refused before any file is read.
        MixedNB(**self.parameters)._settings()
        self._text_model()._settings()
        SequenceNB(**self.sequences)._settings()

    def named_kinds(self, reader: Reader) -> dict[str, str]:
        kinds: dict[str, str] = {}
        for kind, flags in self.kinds.items():
            for name in (named(reader, flag) for flag in flags):
                if kinds.setdefault(name, kind) != kind:
                    both = f"both --{kinds[name]} and --{kind}"
                    raise ValueError(f"Column '{shown(name)}' is {both}.")
        if self.folding.group is not None:
            name = named(reader, self.folding.group)
            if kinds.setdefault(name, "ignore") != "ignore":
                raise ValueError(f"Column '{shown(name)}' is both --{kinds[name]} and --group.")
        return kinds

    def model(self, kinds: dict[str, str]) -> MixedNB:
        if self.sequences:
            raise ValueError(f"{flag_of(min(self.sequences))} is only for FASTA and FASTQ.")
        written: Any = {name: getattr(self.reading, name) or None for name in WRITTEN}
        return MixedNB(kinds or None, **self.parameters, **written)

    def sparse_model(self, kinds: dict[str, str]) -> Any:
        """--kind or --numeric gaussian chooses among the models of a matrix."""
        parameters, text = dict(self.parameters), dict(self.text)
        parameters.pop("textbook", None)  # they all are
        is_gaussian = parameters.get("numeric") == "gaussian" and parameters.pop("numeric")
        kind = "gaussian" if is_gaussian else text.pop("kind", "multinomial")
        model = getattr(core, f"{kind.title()}NB")()
        return _given(model, parameters | self.sequences, [*kinds.values(), *text], "a LIBSVM file")

    def sequence_model(self) -> Any:
        others = [*self.kinds, *self.text]
        return _given(SequenceNB(), self.parameters | self.sequences, others, "sequences")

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
        return with_parameters(model, **self.parameters, **self.sequences)


def _given(model: Any, parameters: dict[str, Any], others: list[str], data: str) -> Any:
    if others := others + [name for name in parameters if not hasattr(model, name)]:
        raise ValueError(f"{flag_of(others[0])} doesn't apply to {data}.")
    return model.set_params(**parameters)
