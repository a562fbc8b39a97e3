"""The theorems of PAC learning with their real constants: numbers in, numbers out.

A name is the theorem's usual name, then what it returns: a `tail` probability, a `radius`, an `upper` or `lower`
bound, or the `rows` needed. δ defaults to 0.05, and may be a float, a Fraction or text such as "5%". Logarithms are
natural. Every bound is rounded to its safe side, and bad arguments raise `InputError`.
"""

from atmost.bounds.anytime import anytime_lower as anytime_lower
from atmost.bounds.anytime import anytime_upper as anytime_upper
from atmost.bounds.anytime import sequential_lower as sequential_lower
from atmost.bounds.anytime import sequential_upper as sequential_upper
from atmost.bounds.binomial import binomial_allowed_errors as binomial_allowed_errors
from atmost.bounds.binomial import binomial_log_tail as binomial_log_tail
from atmost.bounds.binomial import binomial_lower as binomial_lower
from atmost.bounds.binomial import binomial_rows as binomial_rows
from atmost.bounds.binomial import binomial_upper as binomial_upper
from atmost.bounds.compression import closure_rows as closure_rows
from atmost.bounds.compression import closure_tail as closure_tail
from atmost.bounds.compression import closure_upper as closure_upper
from atmost.bounds.compression import compression_upper as compression_upper
from atmost.bounds.compression import consistent_threshold_rows as consistent_threshold_rows
from atmost.bounds.compression import pointer_compression_upper as pointer_compression_upper
from atmost.bounds.concentration import chebyshev_radius as chebyshev_radius
from atmost.bounds.concentration import chebyshev_rows as chebyshev_rows
from atmost.bounds.concentration import chebyshev_tail as chebyshev_tail
from atmost.bounds.concentration import chernoff_lower as chernoff_lower
from atmost.bounds.concentration import chernoff_rows as chernoff_rows
from atmost.bounds.concentration import chernoff_tail as chernoff_tail
from atmost.bounds.concentration import chernoff_upper as chernoff_upper
from atmost.bounds.concentration import hoeffding_lemma as hoeffding_lemma
from atmost.bounds.concentration import hoeffding_radius as hoeffding_radius
from atmost.bounds.concentration import hoeffding_rows as hoeffding_rows
from atmost.bounds.concentration import hoeffding_tail as hoeffding_tail
from atmost.bounds.concentration import markov_tail as markov_tail
from atmost.bounds.concentration import markov_upper as markov_upper
from atmost.bounds.concentration import mcdiarmid_radius as mcdiarmid_radius
from atmost.bounds.concentration import mcdiarmid_tail as mcdiarmid_tail
from atmost.bounds.concentration import reverse_markov as reverse_markov
from atmost.bounds.concentration import union_tail as union_tail
from atmost.bounds.counts import log_boolean_function_count as log_boolean_function_count
from atmost.bounds.counts import log_cnf_count as log_cnf_count
from atmost.bounds.counts import log_conjunction_count as log_conjunction_count
from atmost.bounds.counts import log_decision_list_count as log_decision_list_count
from atmost.bounds.counts import log_dnf_count as log_dnf_count
from atmost.bounds.counts import log_tree_count as log_tree_count
from atmost.bounds.counts import log_weight_count as log_weight_count
from atmost.bounds.finite import coordinate_rows as coordinate_rows
from atmost.bounds.finite import finite_agnostic_rows as finite_agnostic_rows
from atmost.bounds.finite import finite_consistent_tail as finite_consistent_tail
from atmost.bounds.finite import finite_consistent_upper as finite_consistent_upper
from atmost.bounds.finite import finite_realizable_rows as finite_realizable_rows
from atmost.bounds.finite import finite_uniform_radius as finite_uniform_radius
from atmost.bounds.finite import finite_uniform_rows as finite_uniform_rows
from atmost.bounds.finite import log_choice_cost as log_choice_cost
from atmost.bounds.finite import occam_upper as occam_upper
from atmost.bounds.information import bayes_error as bayes_error
from atmost.bounds.information import bayes_rule as bayes_rule
from atmost.bounds.information import code_lengths as code_lengths
from atmost.bounds.information import cross_entropy as cross_entropy
from atmost.bounds.information import entropy as entropy
from atmost.bounds.information import kl_lower as kl_lower
from atmost.bounds.information import kl_upper as kl_upper
from atmost.bounds.information import relative_entropy as relative_entropy
from atmost.bounds.losses import betting_lower as betting_lower
from atmost.bounds.losses import betting_upper as betting_upper
from atmost.bounds.losses import empirical_bernstein_upper as empirical_bernstein_upper
from atmost.bounds.losses import hoeffding_bentkus_tail as hoeffding_bentkus_tail
from atmost.bounds.losses import hoeffding_bentkus_upper as hoeffding_bentkus_upper
from atmost.bounds.lower import agnostic_lower_rows as agnostic_lower_rows
from atmost.bounds.lower import no_free_lunch_chance as no_free_lunch_chance
from atmost.bounds.lower import no_free_lunch_error as no_free_lunch_error
from atmost.bounds.lower import no_free_lunch_rows as no_free_lunch_rows
from atmost.bounds.lower import realizable_lower_rows as realizable_lower_rows
from atmost.bounds.paired import paired_difference_upper as paired_difference_upper
from atmost.bounds.paired import paired_tail as paired_tail
from atmost.bounds.population import finite_population_lower as finite_population_lower
from atmost.bounds.population import finite_population_upper as finite_population_upper
from atmost.bounds.rademacher import massart as massart
from atmost.bounds.rademacher import pac_bayes_upper as pac_bayes_upper
from atmost.bounds.rademacher import rademacher_estimate_radius as rademacher_estimate_radius
from atmost.bounds.rademacher import rademacher_upper as rademacher_upper
from atmost.bounds.vc import hypergeometric_upper as hypergeometric_upper
from atmost.bounds.vc import log_sauer_power as log_sauer_power
from atmost.bounds.vc import log_sauer_sum as log_sauer_sum
from atmost.bounds.vc import sauer_sum as sauer_sum
from atmost.bounds.vc import vc_agnostic_rows as vc_agnostic_rows
from atmost.bounds.vc import vc_consistent_upper as vc_consistent_upper
from atmost.bounds.vc import vc_realizable_rows as vc_realizable_rows
from atmost.bounds.vc import vc_uniform_radius as vc_uniform_radius
from atmost.bounds.vc import vc_uniform_rows as vc_uniform_rows

__all__ = sorted(name for name, value in globals().items() if callable(value))
