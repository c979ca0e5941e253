"""The constants that decide which method runs, and for how long.

None of them affects whether a proof is valid. Seconds are counted work (see `runtime/budget.py`).
What a single step costs stands beside the kernel that takes it.
"""

from typing import NamedTuple


class ListingTuning(NamedTuple):
    """Shares are of the whole budget."""

    # A listing as quick as this is simply done: loading the other kernels would take as long.
    quick_seconds: float = 0.5
    # Pricing a time series takes about a tenth of a second, so a list that helps it must take less.
    seconds_to_help_a_series: float = 0.02
    # The bounded walk starts by scoring sets of up to this size, so it can save nothing there.
    few_parents: int = 3
    # Scoring every set of 24 columns takes up to about half a minute.
    share_for_all_sets: float = 0.5
    # The longest walk among the published BIC problems takes a third of this.
    share_for_likelihood: float = 0.7
    # The bound on BDeu is weak. Where it needs more than this, it mostly needs far more.
    share_for_dirichlet: float = 0.17
    # A walk of more than a day is refused, as a listing is that does not fit in memory.
    longest_seconds: float = 86_400.0


class SearchTuning(NamedTuple):
    """Shares are of the whole budget, unless they say otherwise."""

    # The budget when there is neither a parent limit nor a time limit.
    seconds: float = 50.0
    # Of a listing's time: for a first network, in case the run is stopped before the listing ends.
    share_for_a_start: float = 1 / 15
    # A listing that is shorter than this needs no first network.
    short_seconds: float = 2.0
    # Of the search over orders' time: for solving over all the families that it has met.
    share_for_the_pool: float = 0.4
    # For the search over orders. On tables of 100 to 1,000 columns it is what gains most.
    share_for_orders: float = 0.6
    # Of what is left: for a proof that may fail. The rest then goes to the search over orders.
    share_for_a_proof: float = 0.85
    # Pricing has closed problems of 100 variables, and seldom gives a useful bound on many more.
    most_to_price: int = 150
    # Before pricing, the search over orders gets this long, and more for each pair of variables.
    least_search_seconds: float = 0.3
    seconds_a_pair: float = 2e-4
    # Below this, scoring every set is quicker than compiling the pricing.
    worth_pricing_seconds: float = 3.0
    worth_pricing_a_series: float = 0.3
    # For scoring the families under one parent limit, and again for solving over them.
    share_for_a_limit: float = 0.2
    # Under a limit with more families than this for each second of the budget, solving seldom ends.
    families_a_second: float = 1.2e5
    # From one limit to the next, solving has taken about this many times longer.
    growth_a_limit: float = 8.0
    # Of a bounded walk's time: to walk again for the few variables that a subproblem changes.
    share_to_list_again: float = 0.5
    # For each search between two fillings of a table's blanks.
    share_for_a_filling: float = 0.02
    # Margins and runners-up list the families again and again, so a longer walk is not used.
    repeatable_seconds: float = 2.0


class PricingTuning(NamedTuple):
    """Depths below a peak are in costs of a needless parent.

    They were chosen on eight Gaussian tables of 27 to 70 columns.
    """

    # Families within this depth join the pool each round, since the next prices would ask for them.
    usual_depth: float = 0.6
    # The linear programme sees only each variable's most attractive families, and more each round.
    first_columns: int = 100
    more_columns: int = 5
    # Listing the families within this gap is cheaper than more cuts.
    easy_depth: float = 3.0
    # Within a larger gap, there are too many families to list on a budget.
    greatest_depth: float = 10.0
    # For pricing one variable, and for the linear programme. Each grows once it is too short.
    first_seconds: float = 3e-3
    growth: float = 5.0
    first_cutting_seconds: float = 0.5
    cutting_growth: float = 1.3
    # The prices have settled once new families raise the bound by less than this share of the gap.
    settled_share: float = 0.1
    # Of the budget: kept back, so that a run with no proof still ends with a bound.
    share_for_a_bound: float = 0.1


class OrderTuning(NamedTuple):
    """Temperatures and losses are in costs of a needless parent.

    They were chosen on tables of 30 to 500 columns, with categories and with measurements.
    """

    # Rounds take turns. Cool ones suit wide and sparse tables, and hot ones dense tables.
    heats: tuple[float, ...] = (0.4, 1.2, 0.6, 3.0)
    cooling: float = 0.1  # the last temperature of a round, over its first
    # A move gives up a direction once it has lost this much, and this many temperatures more.
    reach: float = 10.0
    reach_a_temperature: float = 10.0
    first_sweeps: float = 2.0
    growth: float = 1.5  # of the sweeps, from round to round
    most_sweeps: int = 4000
    # The search ends after so many rounds with no gain, if they have this many sweeps a variable.
    patience: int = 8
    least_sweeps_a_variable: int = 6


LISTING, SEARCH, PRICING, ORDERS = ListingTuning(), SearchTuning(), PricingTuning(), OrderTuning()
