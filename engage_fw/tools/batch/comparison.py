"""How sure a whole recording's engagement is, and whether two differ by more than chance."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import NormalDist, fmean

from attrs import frozen

from engage_fw.records.report import Report
from engage_fw.records.timeline import Interval

LEVEL = 0.05  # two-sided
Z_90 = 1.645
MOST_CORRELATION = 0.8
FEWEST_INTERVALS = 3  # from which their scatter says anything


def _t_quantile(share: float, freedom: float) -> float:
    """Student's quantile, by the Cornish-Fisher expansion around the normal one."""
    z = NormalDist().inv_cdf(share)
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)


@frozen
class Estimate:
    value: float
    variance: float
    freedom: float = math.inf

    def reach(self, level: float) -> float:
        return _t_quantile(1 - level / 2, self.freedom) * math.sqrt(self.variance)

    @property
    def bounds(self) -> tuple[float, float]:
        """The 90% interval of a share."""
        return max(0, self.value - self.reach(0.1)), min(1, self.value + self.reach(0.1))

    @property
    def is_beyond_chance(self) -> bool:
        """For a difference: whether it is significant."""
        return abs(self.value) > self.reach(LEVEL)


def _weight(interval: Interval) -> float:
    return interval.frames * (interval.participants or 0)


def _sampling_variance(intervals: Sequence[Interval]) -> float | None:
    """Of the mean, from each interval's own likely range."""
    total, variance = sum(map(_weight, intervals)), 0.0
    for each in intervals:
        if each.engagement_low is None or each.engagement_high is None:
            return None
        deviation = (each.engagement_high - each.engagement_low) / (2 * Z_90)
        variance += (_weight(each) / total * deviation) ** 2
    return variance


def _scatter(intervals: Sequence[Interval]) -> tuple[float, float] | None:
    """The variance of an interval of weight 1, allowing for lapses that outlast it, and its
    degrees of freedom."""
    if len(intervals) < FEWEST_INTERVALS:
        return None
    weights, values = [_weight(i) for i in intervals], [i.engagement or 0 for i in intervals]
    mean = fmean(values, weights)
    residuals = [math.sqrt(w) * (value - mean) for w, value in zip(weights, values, strict=True)]
    squares, count = sum(each**2 for each in residuals), len(residuals)
    lagged = sum(a * b for a, b in pairwise(residuals)) / squares if squares else 0
    correlation = min(MOST_CORRELATION, max(0, lagged + 1 / count))  # a short series reads low
    inflation = (1 + correlation) / (1 - correlation)
    return squares / (count - 1) * inflation, max(2, count / inflation - 1)


def estimate(report: Report) -> Estimate | None:
    """The larger of two variances: that of the sampling, and that of the intervals' scatter.

    Highlights and lows are not chance, so their intervals do not count as scatter.
    """
    seen = [each for each in report.intervals if each.engagement is not None and _weight(each)]
    if report.engagement is None:
        return None
    moments = [m for m in (*report.highlights, *report.lowlights) if m.kind == "engagement"]
    even = [each for each in seen if not any(map(each.overlap_s, moments))]
    estimates = []
    if (variance := _sampling_variance(seen)) is not None:
        estimates.append(Estimate(report.engagement, variance))
    if scatter := _scatter(even):
        variance = scatter[0] / sum(map(_weight, seen))
        estimates.append(Estimate(report.engagement, variance, scatter[1]))
    return max(estimates, key=lambda each: each.reach(LEVEL), default=None)


def change(earlier: Sequence[Estimate], later: Sequence[Estimate]) -> Estimate:
    """The mean of the later recordings less that of the earlier, as in Welch's test."""
    terms = [
        (each.variance / len(group) ** 2, each.freedom)
        for group in (earlier, later)
        for each in group
    ]
    variance = sum(term for term, _ in terms)
    spread = sum(term**2 / freedom for term, freedom in terms)
    difference = fmean(e.value for e in later) - fmean(e.value for e in earlier)
    return Estimate(difference, variance, variance**2 / spread if spread else math.inf)
