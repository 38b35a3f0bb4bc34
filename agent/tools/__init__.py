"""What the model can call, one module per tool."""
