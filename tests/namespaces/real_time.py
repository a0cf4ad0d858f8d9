"""What holds of a trial in real time, however busy the machine is.

Load can make traffic later and slower, but never earlier or faster. So the tests assert floors of
delays, ceilings of rates, and counts. How near a figure comes to its limit is for `-m idle`.
"""

import re

import pytest

from labctl.instruments.usage import read_usage
from labctl.store.trial_folder import TrialFolder

# The checks that a busy machine rightly fails.
BUSY_MACHINE = "waive=[timing, cpu, rtt, capacity, events, udp-rate]"
_BUCKET_S, _BUCKET_PACKETS = 0.001, 2  # of the rig's shaper
_FRAMING = 38


def folder_of(results, trial=1):
    return TrialFolder(results.path / f"trials/{trial:06}")


def last_sample_s(results, flow):
    return results.intervals.query(f"flow == {flow}").end_s.max()


def notes_of(results):
    """Of the first trial, but for the note on a packet that happened to be lost at its end."""
    notes = results.trials.notes[0].split(" | ")
    return [note for note in notes if "waited behind a lost packet" not in note]


def counters(results, host, interface="test0", trial=1):
    return read_usage(folder_of(results, trial).raw(host)).devices[interface]


def bytes_a_packet(results, host, trial=1):
    """Of what the host's qdisc handed to its interface."""
    sent = counters(results, host, trial=trial)
    return sent.tx_bytes / sent.tx_packets


def added_delay_s(results, rtt_s, trial=1):
    """What the emulator must add to the bare path, whose own round trip grows with the load."""
    return max(0, rtt_s - folder_of(results, trial).read_manifest().topology.bare_rtt_s)


def assert_delayed(results, rtt_s, trial=1):
    """No ping of the idle path came back sooner than the emulator allows."""
    idle_s = results.flows.query(f"trial == {trial}").idle_rtt_s
    assert idle_s.min() >= added_delay_s(results, rtt_s, trial) > 0


def told_ms(results, trial=1):
    """The delay that the rig's own emulator was given."""
    return (folder_of(results, trial).raw("emulator") / "told").read_text()


def assert_told(one_way_ms, results, rtt_s, trial=1):
    """The emulator was told to add just what the bare path lacks, half of it each way."""
    wanted_ms = added_delay_s(results, rtt_s, trial) * 1000 / 2
    assert float(one_way_ms) == pytest.approx(wanted_ms, abs=0.01)


def assert_shaped(results, rate_bps, payload, mtu=1500, trial=1):
    """The shaper had that rate, all the data crossed it, and no more arrived than it allows."""
    folder = folder_of(results, trial)
    listing = (folder.raw("emulator") / "shaper").read_text()
    shaper = re.search(r"qdisc tbf .* rate (\d+)Mbit .*\n Sent (\d+) bytes", listing)
    received = results.trials.set_index("trial").received_bytes[trial]
    assert int(shaper[1]) * 1e6 == rate_bps
    assert 0 < received <= int(shaper[2])

    errors_s = sorted(clock.error_ns / 1e9 for clock in folder.read_outcome().clocks.values())
    span_s = results.intervals.query(f"trial == {trial}").end_s.max() + sum(errors_s[-2:])
    most_packets = rate_bps / 8 * (span_s + _BUCKET_S) / (mtu + _FRAMING) + _BUCKET_PACKETS
    assert received <= most_packets * payload
