from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stash.domain.errors import InvalidInputError
from stash.transfer.readers.dates import Dates

MOMENT = datetime(2024, 3, 21, 9, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-21T09:30:00Z",
        "2024-03-21 09:30",
        "2024-03-21T15:00:00+0530",
        "2024-03-21 09:30:00 UTC",
        "2024-03-21 10:30:00 +0100 CET",
        "2024/03/21 09:30",
        "21.03.2024 09:30",
        "21. 3. 2024 9:30",
        "3/21/2024 9:30 AM",
        "3/21/24, 9:30\u202fAM",
        "21 Mar 2024 09:30",
        "21-Mar-24 09:30",
        "March 21st, 2024 at 2:30 am PDT",
        "Thu, 21 Mar 2024 09:30:00 GMT",
        "Thu Mar 21 2024 10:30:00 GMT+0100 (Central European Standard Time)",
        1711013400,
        1711013400.0,
        "1711013400000",
        1711013400000000,
    ],
)
def test_spellings_of_one_moment(written):
    dates = Dates()
    assert dates.read(written) == MOMENT
    assert dates.doubtful is None


@pytest.mark.parametrize(
    "written",
    [
        "yesterday",
        "March 2024",
        "21 March",
        "09:30",
        "2024-02-30",
        "13/13/2024",
        "01 02 2024",
        7,
        True,
    ],
)
def test_what_is_not_a_whole_date_is_refused(written):
    with pytest.raises(InvalidInputError, match="date"):
        Dates().read(written)


def test_a_zone_with_several_meanings_is_refused():
    with pytest.raises(InvalidInputError, match="time zone IST"):
        Dates().read("21 Mar 2024 09:30 IST")


def test_a_spreadsheets_day_number_is_named():
    with pytest.raises(InvalidInputError, match="spreadsheet"):
        Dates().read("45372.4")


def test_one_file_has_one_order():
    dates = Dates()
    dates.read("21/03/2024")
    with pytest.raises(InvalidInputError, match="not in the order dmy"):
        dates.read("03/21/2024")


@given(
    st.dates(date(1970, 1, 1), date(2060, 1, 1)),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y", "%y/%m/%d", "%Y.%m.%d"]),
)
def test_a_date_is_read_rightly_or_doubted(day, spelling):
    dates = Dates()
    assert dates.read(day.strftime(spelling)).date() == day or dates.doubtful


@given(st.text("0123456789-/.:+ TZMarchAPé", max_size=30))
def test_any_text_is_a_time_or_a_clear_refusal(text):
    try:
        moment = Dates().read(text)
    except InvalidInputError:
        return
    assert moment.tzinfo is UTC if text.strip() else moment is None
