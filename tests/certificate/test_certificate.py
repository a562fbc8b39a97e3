import itertools
import json
import math
from fractions import Fraction

import pytest
from scipy.stats import binom

from atmost.certificate import Certificate, Test, issue, parse_requirement
from atmost.certificate.claim import derive_claim
from atmost.certificate.verdict import judge
from atmost.errors import VerificationError

DELTA = Fraction(1, 20)


def counts(errors, rows):
    return {"rows": rows, "errors": errors}


def certificate(errors=12, rows=1000, require="error<=1.5%"):
    claims = [
        derive_claim("error", "binomial", counts(errors, rows), DELTA / 2),
        derive_claim("recall", "binomial", counts(3, 80), DELTA / 2, scope={"class": "fraud"}),
    ]
    tests = [Test(parse_requirement(require), "binomial", counts(errors, rows))]
    return issue(claims, DELTA, tests=tests, assumptions=["Rows are independent."], provenance={})


def test_json_gives_back_the_same_certificate():
    issued = certificate()
    assert Certificate.from_json(issued.to_json()) == issued
    assert json.loads(issued.to_json())["claims"][0]["delta"] == "1/40"


@pytest.mark.parametrize(("limit", "verdict"), [("2%", "pass"), ("1.5%", "undecided"), ("0.5%", "fail")])
def test_a_consistent_file_verifies_whatever_its_verdict(cli, tmp_path, limit, verdict):
    certificate(require=f"error<={limit}").save(path := tmp_path / "certificate.json")
    result = cli("verify", path)
    assert result.returncode == 0
    assert f"the verdict, which is {verdict}" in result.stdout
    assert "really fresh" in result.stdout.partition("Taken on trust")[2]


def test_claims_cannot_spend_more_than_delta():
    claim = derive_claim("error", "binomial", counts(1, 10), DELTA)
    with pytest.raises(AssertionError, match="spend more"):
        issue([claim, claim], DELTA, assumptions=[], provenance={})


def at_full_delta(document):
    document["claims"][0].update(delta="1/20", upper=derive_claim("error", "binomial", counts(12, 1000), DELTA).upper)


def passed(document):
    document["verdict"] = document["requirements"][0]["status"] = "pass"


EDITS = {
    "ceiling": (lambda d: d["claims"][0].update(upper=d["claims"][0]["upper"] * (1 - 1e-6)), "claim 1 (error)"),
    "floor": (lambda d: d["claims"][1].update(lower=0.95), "claim 2 (recall"),
    "unclaimed side": (lambda d: d["claims"][0].update(lower=0.01), "claim 1 (error)"),
    "confidence": (lambda d: d.update(confidence=0.99), "the confidence is 0.99"),
    "confidence and delta": (lambda d: d.update(confidence=0.99, delta="1/100"), "add up to"),
    "share": (at_full_delta, "add up to"),
    "negative share": (lambda d: (at_full_delta(d), d["claims"][1].update(delta="-1/40")), "claim 2"),
    "counts": (lambda d: d["claims"][0]["evidence"].update(errors=2), "claim 1 (error)"),
    "impossible counts": (lambda d: d["claims"][0]["evidence"].update(errors=2000), "claim 1 (error)"),
    "method": (lambda d: d["claims"][0].update(method="wald"), "claim 1 (error)"),
    "verdict": (lambda d: d.update(verdict="pass"), "the verdict is pass"),
    "status": (passed, "error<=1.5%"),
    "delta to pass": (lambda d: (passed(d), d["requirements"][0].update(pass_delta="2/5")), "spend more"),
    "counts to pass": (lambda d: (passed(d), d["requirements"][0]["evidence"].update(errors=0)), "other counts"),
    "no requirements": (lambda d: d.update(verdict="pass", requirements=[]), "the verdict is pass"),
}


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_is_caught_and_named(cli, tmp_path, name):
    edit, place = EDITS[name]
    edit(document := json.loads(certificate().to_json()))
    (path := tmp_path / "edited.json").write_text(json.dumps(document))
    result = cli("verify", path)
    assert result.returncode == 1
    assert place in result.stdout
    assert json.loads(cli("verify", path, "--json").stdout)["consistent"] is False
    with pytest.raises(VerificationError):
        Certificate.from_json(path.read_text()).verify()


def verdict_chances(rates, rows=30):
    requirement, chances = parse_requirement("error<=30%"), {"pass": 0.0, "fail": 0.0, "undecided": 0.0}
    for errors in itertools.product(range(rows + 1), repeat=len(rates)):
        if (chance := math.prod(binom.pmf(errors, rows, rates))) > 1e-7:
            tests = [Test(requirement, "binomial", counts(each, rows)) for each in errors]
            chances[judge(tests, DELTA)[0]] += chance
    return chances


def test_a_false_pass_is_rare_although_delta_is_not_split():
    assert 0.025 < verdict_chances([0.3 + 1e-9, 0.0])["pass"] <= 0.05


def test_a_false_fail_is_rare_over_all_requirements_together():
    assert 0.025 < verdict_chances([0.3, 0.3])["fail"] <= 0.05
