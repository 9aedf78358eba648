"""How soon a broadcast that was lost may be replaced.

YouTube limits a channel's broadcasts in a day without saying to what, and each costs 150 units of quota.
"""

from collections.abc import Sequence

DAY_S = 24 * 3600
AT_ONCE, MOST_A_DAY = 4, 8
# If they keep ending, the day's remaining ones are spread out and not used up in minutes.
SPACED_BY_S = 3600


def of_the_last_day(lost_times: Sequence[float], now: float) -> list[float]:
    return [at for at in lost_times if 0 <= now - at < DAY_S]


def allowed_at(lost_times: Sequence[float], now: float) -> float:
    """In Unix time, as are the times at which broadcasts were lost, oldest first."""
    lately = of_the_last_day(lost_times, now)
    if len(lately) <= AT_ONCE:
        return now
    if len(lately) <= MOST_A_DAY:
        return max(now, lately[-2] + SPACED_BY_S)
    return lately[-MOST_A_DAY - 1] + DAY_S
