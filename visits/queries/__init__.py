"""Every question as SQL, in a module each. The rules that they share exist once:

- `matching`: which values a filter finds, and which are one row;
- `conditions`: which visits pass, and which days can answer;
- `selection`: the visits, hits and events that a question is about;
- `people`: how visitors and users are counted;
- `min_people`: when a value stands for enough people to be shown;
- `visits.history.numbers`: what a number or an amount is.
"""
