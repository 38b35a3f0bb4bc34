"""The pages that show an answer and open its figures."""
