import pytest

from fsosr.errors import UserError
from fsosr.methods.registry import parse_method


def test_switches_take_the_types_of_their_defaults():
    assert parse_method("auto") == ("auto", {})
    assert parse_method("fdol:decoupler=ca,anti_openness=false,mu=0,eta=0.5,shots=1") == (
        "fdol",
        {"decoupler": "ca", "anti_openness": False, "mu": 0, "eta": 0.5, "shots": 1},
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fdoll", "no method called"),
        ("fdol:colour=red", "choose from decoupler"),
        ("prototype:mu=0", "name alone"),
        ("fdol:anti_openness=no", "true or false"),
        ("fdol:shots=1.5", "whole number"),
        ("fdol:mu=-1", "from 0"),
        ("fdol:mu=NaN", "from 0"),
        ("pmal:margin=Infinity", "from 0"),
        ("fdol:mu", "from 0"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(UserError, match=message):
        parse_method(text)
