import pytest

from ipt_engine.evidence.findings.figures import apart, date, exact, number, share


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (number(41_234.5), "41,234"),
        (number(-0.012345), "−0.0123"),
        (number(-0.0), "0"),
        (number(100), "100"),
        (number(3e30), "3e+30"),
        (exact(-9999), "−9999"),
        (share(0.1234), "12%"),
        (share(0.9996), "99.96%"),
        (share(1e-6), "under 0.01%"),
        (share(1), "100%"),
        (date(19_723.5), "2024-01-01"),
    ],
)
def test_figures_are_short_and_do_not_mislead(written, expected):
    assert written == expected


def test_close_values_get_the_digits_that_tell_them_apart():
    assert apart([52.3641, 52.3649]) == ["52.364", "52.365"]
    assert apart([19_723.25, 19_723.5], date) == ["2024-01-01 06:00", "2024-01-01 12:00"]
