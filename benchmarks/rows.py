"""What a benchmark records: a race between contenders, or a single figure."""

from dataclasses import dataclass
from statistics import median

from benchmarks.ceiling import READ
from benchmarks.peers import REFERENCE


def number(value):
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def duration(seconds):
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{number(seconds / size)} {unit}"


@dataclass
class Race:
    name: str
    subject: str
    baseline: str
    seconds: dict[str, list[float]]
    floor: float | None
    goal: float | None

    def ratio(self, slower, quicker):
        return median(self.seconds[slower]) / median(self.seconds[quicker])

    def verdict(self):
        ratio = self.ratio(self.baseline, self.subject)
        if REFERENCE in self.seconds and self.ratio(REFERENCE, self.subject) < 1:
            return "BEHIND NUMPY"
        if self.floor is None:
            return ""
        return (
            "goal"
            if self.goal and ratio >= self.goal
            else "floor"
            if ratio >= self.floor
            else "MISSED"
        )

    def summary(self):
        rivals = [name for name in self.seconds if name != self.subject]
        ratios = {name: self.ratio(name, self.subject) for name in rivals}
        return {"ratios": ratios, "reached": self.verdict()}

    def cells(self):
        pairs = zip(self.seconds[self.baseline], self.seconds[self.subject], strict=True)
        by_round = [theirs / ours for theirs, ours in pairs]
        others = [name for name in self.seconds if name not in (self.subject, self.baseline, READ)]
        return {
            "Workload": self.name,
            self.subject: duration(median(self.seconds[self.subject])),
            self.baseline: duration(median(self.seconds[self.baseline])),
            "Ratio": number(self.ratio(self.baseline, self.subject)),
            "Spread": f"{number(min(by_round))}-{number(max(by_round))}",
            "Rounds": str(len(by_round)),
            "Floor": number(self.floor),
            "Goal": number(self.goal),
            "Reached": self.verdict(),
            "Read": number(self.ratio(self.baseline, READ)) if READ in self.seconds else "",
            **{f"vs {name}": number(self.ratio(name, self.subject)) for name in others},
        }


@dataclass
class Figure:
    name: str
    value: float
    unit: str
    limit: float | None

    def verdict(self):
        return "" if self.limit is None else "yes" if self.value < self.limit else "MISSED"

    def summary(self):
        return {"reached": self.verdict()}

    def cells(self):
        return {
            "Workload": self.name,
            "Measured": f"{self.value:,.2f} {self.unit}",
            "Limit": "" if self.limit is None else f"{number(self.limit)} {self.unit}",
            "Reached": self.verdict(),
        }
