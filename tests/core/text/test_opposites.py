import pytest

from firth.text.opposites import are_contrasting

OPPOSITES = """authorize,unauthorized authorise,unauthorized reactivate,deactivate blocked,unblock
safe,unsafe import,exported enable,disabled encourage,discouraging useful,useless login,logout
log_in,logged_out online,offline upgrade,downgraded profit,non-profit can,can't can,cannot did,didnt
will,won't typical,atypical working,not_working increase,decreasing frozen,unfrozen 16gb,32gb"""
OTHERS = """sofa,couch unblock,unblocked activate,reactivate account,accounts wireless,wirelessly
deposit,deposits disabled,unable lesson,lessons in,inside information,info unlock,unblock
refund,refunded input,inputs under,underneath"""


@pytest.mark.parametrize(("pairs", "expected"), [(OPPOSITES, True), (OTHERS, False)])
def test_opposites_are_detected_in_either_order(pairs, expected):
    words = [pair.split(",") for pair in pairs.split()]
    assert [
        (a, b) for a, b in words if {are_contrasting(a, b), are_contrasting(b, a)} != {expected}
    ] == []
