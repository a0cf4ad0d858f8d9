"""One entry of an experiment's `events`."""

from typing import Annotated

from pydantic import Field, PlainValidator, model_validator

from labctl.spec import units
from labctl.spec.fields import TEXT_OR_NUMBER, Delay, Duration, Form, PathLabel, Rate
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
    """When the event happens, counted from the start of the trial."""
    path: PathLabel | None = None
    """The label in `paths` of the path that changes. By default the first path."""
    rate: Rate | None = None
    """The wire rate of the bottleneck from then on."""
    rtt: Delay | None = None
    """The total round trip of the idle path from then on."""
    loss: Annotated[float, PlainValidator(_loss), TEXT_OR_NUMBER, Form("share")] | None = None
    """The random packet loss from then on. `100%` cuts the path."""
    drop: int | None = Field(None, ge=1, le=MAX_DROP)
    """Drops this many of a TCP flow's next full-size packets."""
    flow: int | None = Field(None, ge=0)
    """The flow whose packets `drop` takes, counting from 0. By default the first flow."""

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
