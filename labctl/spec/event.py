"""One entry of an experiment's `events`."""

from typing import Annotated

from pydantic import Field, PlainValidator, model_validator

from labctl.spec import units
from labctl.spec.fields import TEXT_OR_NUMBER, Delay, Duration, PathLabel, Rate
from labctl.spec.validation import Model

MAX_DROP = 10


def _loss(text: object) -> float:
    found = units.quantity(text) if isinstance(text, str) else None
    if found is None or found.kind != "percent" or found.value < 1:
        return units.fraction(text)
    if found.value > 1:
        raise ValueError(f"'{text}' is too much; write 100% or less")
    return 1.0


class EventSettings(Model):
    at: Duration
    """How long after the trial's start it happens."""
    path: PathLabel | None = None
    """Which of `paths` changes; by default the first."""
    rate: Rate | None = None
    """The bottleneck's wire rate from then on."""
    rtt: Delay | None = None
    """The whole idle round trip from then on."""
    loss: Annotated[float, PlainValidator(_loss), TEXT_OR_NUMBER] | None = None
    """The random loss from then on; 100% cuts the path."""
    drop: int | None = Field(None, ge=1, le=MAX_DROP)
    """How many of a TCP flow's next full-size packets are dropped."""
    flow: int | None = Field(None, ge=0)
    """Whose packets, counting from 0; by default the first flow's."""

    @property
    def changed(self) -> set[str]:
        return {key for key in ("rate", "rtt", "loss") if getattr(self, key) is not None}

    @model_validator(mode="after")
    def _does_something(self) -> "EventSettings":
        if not (self.changed or self.drop):
            raise ValueError("say what happens: add 'drop', 'rate', 'rtt' or 'loss'")
        if self.flow is not None and not self.drop:
            raise ValueError("'flow' goes with 'drop'; a change of the path meets all its flows")
        return self
