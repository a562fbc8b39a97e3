"""The floor where the search cannot finish: `learn` on magic at depth 4, with default options. It takes 5 minutes."""

import statistics
import time
import warnings

from measuring import print_header, print_row, require_data

import atmost as am


def main():
    warnings.simplefilter("ignore", am.AtmostWarning)
    print_header("Seed", "Seconds", "Ceiling", "Floor", "Rows of the floor's search", "Proved optimal")
    floors = []
    for seed in range(5):
        started = time.perf_counter()
        model = am.learn(require_data("tables") / "magic.csv.gz", "label", am.Trees(depth=4), seed=seed)
        seconds, floor = time.perf_counter() - started, model.floor.claims[0]
        floors.append(floor.lower)
        bounds = f"{model.certificate.upper:.2%}", f"{floor.lower:.2%}"
        print_row(seed, f"{seconds:.0f}", *bounds, f"{floor.evidence['rows']:,}", model.fit.optimal)
    print(f"\nThe median floor is {statistics.median(floors):.2%}.")


if __name__ == "__main__":
    main()
