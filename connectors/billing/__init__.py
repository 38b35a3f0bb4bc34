"""Billing systems, one module per vendor."""
