"""How the models and the measured curves reach their figures, in the words of the notes."""

from nvspec.catalog.calibration import FOLDER
from nvspec.catalog.models import PRECISION_BITS
from nvspec.decide.scenario import Curve
from nvspec.engine import decode
from nvspec.engine.training import step
from nvspec.report.decision.traced import Origin, Topic

PARTS = {
    "training": step.PARTS,
    "serving": decode.PARTS,
    "decode": decode.PARTS,
    "dispatch": ("dispatch_s", "combine_s"),
    "collective": ("floor_s", "nominal_s"),
}
STEPS = {
    "training": "one training step",
    "serving": "one token",
    "decode": "one token",
    "dispatch": "one layer’s exchange",
    "collective": "one collective",
}
JOB = (
    *("model", "precision", "gpus", "seq_len", "global_batch", "context_len", "batch_per_gpu"),
    *("collective", "size_bytes", "tokens_per_s_per_user", "gpus_per_domain", "nic_gbit_per_gpu"),
)
_DECODE = Topic(
    "Time of one token",
    "Each product takes about the longer of its reads and its arithmetic. Launches and the traffic"
    " that compute does not hide are added. Prompts and speculative decoding are left out.",
)
MODELS = {
    "training": Topic(
        "Time of one training step",
        "Arithmetic at fitted efficiencies, plus the traffic that it does not hide, plus the"
        " pipeline’s idle slots, for the quickest layout that fits in memory.",
    ),
    "serving": _DECODE,
    "decode": _DECODE,
    "dispatch": Topic(
        "Time of one layer’s exchange",
        "Each way takes a launch, plus the longer of its bytes over the fabric’s rate and over the"
        " adapter’s, at fitted efficiencies.",
    ),
    "collective": Topic(
        "Time of one collective",
        "The quickest of ring, tree and in-switch reduction: fitted latencies, plus the bytes that"
        " each GPU sends over its one-way rate at a fitted efficiency.",
    ),
}
BAND = Topic(
    "80% band",
    "The result with the model’s time at each end of the band that is meant to hold four"
    " measurements in five. The inputs stay as they are.",
)
CURVE = Topic(
    "Throughput per GPU",
    "Read off the measured curve; between two points, on a straight line through their logarithms.",
)
OF_A_STEP = ("tokens_per_s_per_gpu", "tokens_per_s_per_user")
_TABLES = {"training": "training", "collective": "collectives"}


def of_a_step(name: str, kind: str) -> tuple[str, tuple[str, ...]]:
    """A rate that follows from the modelled time: its arithmetic, and the names in that."""
    if name == "tokens_per_s_per_user":
        return "1 ÷ {}", ("time_s",)
    if kind == "training":
        return "{} × {} ÷ ({} × {})", ("global_batch", "seq_len", "time_s", "gpus")
    if kind == "serving":
        return "{} ÷ {} × {}", ("batch_per_gpu", "time_s", "throughput_factor")
    return "the batch ÷ {}", ("time_s",)


def constants(kind: str) -> tuple[Origin, ...]:
    return (Origin(f"{FOLDER}/{_TABLES.get(kind, 'decode')}.csv"),)


def bits(precision: str) -> int:
    return PRECISION_BITS.get(precision, 16)


def neighbours(curve: Curve, speed: float) -> str:
    """The points that the figure at this speed comes from."""
    below = [point for point in curve.points if point[0] <= speed][-1:]
    above = [point for point in curve.points if point[0] >= speed][:1]
    points = [f"{rate:,g} at {at:,g}" for at, rate in dict.fromkeys(below + above)]
    return f"the point{'s' * (len(points) - 1)} {' and '.join(points)}"


def span(low: str, high: str) -> str:
    """A unit that both ends share is said once."""
    if low == high:
        return low
    number, _, unit = low.rpartition(" ")
    return f"{number if number and high.endswith(f' {unit}') else low} to {high}"
