"""Stripe Billing and Payments."""

from connectors.billing.stripe.connector import Stripe

__all__ = ["Stripe"]
