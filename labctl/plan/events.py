"""A cell's events in plain numbers, in the order in which they happen."""

from labctl.plan.flow import Flow
from labctl.plan.paths import MatchedPath, place_of
from labctl.plan.trial import Event, Link
from labctl.spec.experiment import Cell


def events_of(
    cell: Cell, matches: list[MatchedPath], links: list[Link], flows: list[Flow]
) -> list[Event]:
    events, changed = [], set()
    for index, event in enumerate(cell.settings.events):
        if event.at >= cell.settings.duration:
            raise cell.origin("events", index, "at").error(
                "this is after the trial; make it earlier, or lengthen 'duration'"
            )
        place = place_of(cell, event.path, ("events", index, "path"))
        if event.drop:
            flow = _victim(cell, index, flows)
            taken = links[flow.via[0]]
            path = flow.via[0] if taken.returns is None else taken.returns
            if not matches[path].named.driver.drops_on_request:
                raise cell.origin("events", index, "drop").error(
                    "only a netem emulator can drop chosen packets; name a path that has one"
                )
            if event.changed and taken.is_back:
                raise cell.origin("events", index, "drop").error(
                    f"flow {flow.index} goes back, and the change does not; write two events"
                )
            if (event.path or event.changed) and place != path:
                raise cell.origin("events", index, "path").error(
                    f"flow {flow.index} takes another path; name that one, or another 'flow'"
                )
            place = flow.via[0]
        if event.rate and links[place].rate_bps is None:
            raise cell.origin("events", index, "rate").error(
                "the path has no rate to change; give it a 'rate'"
            )
        if event.rate and links[place].trace:
            raise cell.origin("events", index, "rate").error(
                "the path's rate follows a trace; put the change in that"
            )
        for key in sorted(event.changed):
            if (event.at, place, key) in changed:
                raise cell.origin("events", index, key).error(
                    "another event sets this at the same time; keep one"
                )
            changed.add((event.at, place, key))
        events.append(
            Event(
                index=index,
                at_s=event.at,
                path=place,
                rate_bps=event.rate,
                rtt_s=event.rtt,
                loss=event.loss,
                drop=event.drop or 0,
                flow=event.flow or 0,
            )
        )
    return sorted(events, key=lambda event: event.at_s)


def _victim(cell: Cell, index: int, flows: list[Flow]) -> Flow:
    event, origin = cell.settings.events[index], cell.origin("events", index, "flow")
    if (event.flow or 0) >= len(flows):
        raise origin.error(f"there is no such flow; write 0 to {len(flows) - 1}")
    flow = flows[event.flow or 0]
    if flow.protocol != "tcp":
        raise origin.error(f"flow {flow.index} is not TCP; name one that is, as in 'flow: 1'")
    if event.at < flow.start_s:
        raise cell.origin("events", index, "at").error(
            f"flow {flow.index} has not started by then; make it later"
        )
    return flow
