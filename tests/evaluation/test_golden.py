from collections import defaultdict

import pytest

from coterie import InputError, evaluation
from tests.evaluation.golden import GOLDEN, close_to, clustering_named

RECORDS = defaultdict(list)
for record in GOLDEN["fitness"] + GOLDEN["comparison"]:
    RECORDS[record["measure"]].append(record)


def calls(name, record):
    """Give the record's call as a function, and as a method."""
    function, options = getattr(evaluation, name), record["kwargs"]
    if "clustering" in record:
        found = clustering_named(record["clustering"])
        return lambda: function(found.graph, found, **options), lambda: getattr(found, name)(**options)
    first, second = clustering_named(record["first"]), clustering_named(record["second"])
    options = options | ({"seed": 1} if "tolerance" in record else {})
    return (
        lambda: function(first.communities, second.communities, **options),
        lambda: getattr(first, name)(second, **options),
    )


@pytest.mark.parametrize("name", RECORDS)
def test_reference_values(name):
    for record in RECORDS[name]:
        for call in calls(name, record):
            if "raises" in record:
                with pytest.raises(InputError):
                    call()
                continue
            result = call()
            score = result if isinstance(record["expected"], list) else result.score
            assert score == close_to(record["expected"], record.get("tolerance", 1e-9)), record
            for field in record.keys() & {"min", "max", "std"}:
                assert getattr(result, field) == close_to(record[field]), record
