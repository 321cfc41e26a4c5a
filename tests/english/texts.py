"""Generated English, well formed and not."""

from hypothesis import strategies as st

SUBJECTS = ["Corwyn", "the Orrin database", "node-17", "Zofia's sister", "the gateway"]
PREDICATES = [
    "lives in {}",
    "moved to {}",
    "now works at {}",
    "works at {}",
    "runs on {}",
    "was migrated to {}",
    "no longer uses {}",
    "uses {}",
    "does not use {}",
    "likes {}",
    "visited {}",
    "is {}",
    "is now {}",
    "left {}",
]
VALUES = ["Ashby", "Dunmere", "MySQL", "PostgreSQL", "40 GB", "400 GB", "port 80", "disabled"]
WORDS = """
I we my the a is was has not no now and but so because , . ; : ( ) " 's to from in of for as by with
moved replaced stopped turned took over got used new job uses runs logs caused due Ana Redis 5 9:30
yesterday last week he it there instead years old $ every on off swapped left dropped
"""

predicates = st.builds(str.format, st.sampled_from(PREDICATES), st.sampled_from(VALUES))
sentences = st.builds("{} {}".format, st.sampled_from(SUBJECTS), predicates)
word_salad = st.lists(st.sampled_from(WORDS.split()), max_size=12).map(" ".join)
