"""How each of the company's systems shows it."""
