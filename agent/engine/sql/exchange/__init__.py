"""The function `convert`: its forms, the search for its rates, and the rows that have none."""
