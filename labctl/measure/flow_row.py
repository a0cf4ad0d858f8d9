"""A flow's row in the table of flows."""

from labctl.measure.measurement import Measurement
from labctl.measure.path_columns import path_columns
from labctl.plan.flow import Flow
from labctl.plan.trial import Trial
from labctl.store.csv_table import Row


def flow_row(trial: Trial, flow: Flow, measured: Measurement | None) -> Row:
    link = trial.setup.links[flow.via[0]]
    asked: Row = {
        "trial": trial.number,
        "flow": flow.index,
        "algorithm": flow.algorithm,
        "sender": flow.sender,
        "receiver": flow.receiver,
        "streams": flow.streams,
        "tool": flow.tool,
        "parameters": " ".join(f"{key}={value}" for key, value in flow.parameters.items()) or None,
        "protocol": flow.protocol,
        "role": flow.role,
        "via": " ".join(trial.setup.links[place].label or "" for place in flow.via) or None,
        "size_bytes": flow.size_bytes,
        "direction": "back" if link.is_back else "forward",
        "window_bytes": flow.window_bytes,
        "start_s": flow.start_s,
        "stop_s": flow.stop_s,
        "ecn": flow.ecn,
        "count": flow.count if flow.size_bytes else flow.most_transfers,
        "pace_bps": flow.pacing_bps,
        "on_s": flow.on_s,
        "off_s": flow.off_s,
        "every_s": flow.every_s,
        "request_bytes": flow.request_bytes,
        "pause_s": flow.pause_s if flow.request_bytes else None,
        "message_bytes": flow.message_bytes,
        "rate_bps": (flow.pace.low_bps + flow.pace.high_bps) // 2 if flow.pace else None,
        **path_columns(link),
    }
    if measured is None:
        return asked
    figures = measured.flows[flow.index]
    return {
        **asked,
        "algorithm": flow.algorithm or figures.algorithms or None,
        "goodput_bps": round(figures.goodput_bps),
        "received_bytes": figures.received_bytes,
        "retransmissions": figures.retransmissions,
        "kernel_algorithm": figures.algorithms or None,
        "send_buffer_bytes": figures.send_buffer,
        "receive_buffer_bytes": figures.receive_buffer,
        "idle_rtt_s": measured.idle_rtt_s(flow),
        "tool_goodput_bps": figures.tool_goodput_bps and round(figures.tool_goodput_bps),
        "files": figures.files,
        "completion_s": figures.completion_s and round(figures.completion_s, 6),
        "outage_s": figures.outage_s,
        "stream_bytes": " ".join(map(str, figures.stream_bytes)) or None,
        "sent_bytes": figures.sent[-1][1] if figures.sent else None,
        "wire_bytes": figures.wire_bytes,
        "tool_bytes": figures.tool_bytes,
        "ecn_negotiated": figures.ecn_share,
        "accurate_ecn_negotiated": figures.accurate_ecn_share if figures.ecn_share else None,
        "ecn_echoes": figures.ecn_echoes,
        "sender_drops": measured.sender_drops(flow),
        "ping_rtt_s": figures.ping_rtt_s(flow.start_s, figures.end_s),
    }
