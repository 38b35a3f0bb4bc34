"""The chart of accounts and the departments."""

from enum import Enum, StrEnum


class Department(StrEnum):
    REVENUE = "Revenue"
    OPERATIONS = "Operations"
    ENGINEERING = "Engineering"
    SALES = "Sales"
    MARKETING = "Marketing"
    ADMIN = "Finance & Admin"


class Account(Enum):
    BANK = 1000, "Operating account", "asset"
    PROCESSOR = 1050, "Stripe balance", "asset"
    RECEIVABLE = 1100, "Accounts receivable", "asset"
    PAYABLE = 2000, "Accounts payable", "liability"
    SALES_TAX = 2200, "Sales tax payable", "liability"
    DEFERRED = 2400, "Deferred revenue", "liability"
    CAPITAL = 3000, "Paid-in capital", "equity"
    SUBSCRIPTIONS = 4000, "Subscription revenue", "income"
    SERVICES = 4100, "Services revenue", "income"
    CREDITS = 4900, "Refunds and credits", "income"
    HOSTING = 5000, "Hosting", "expense"
    PAYMENT_FEES = 5100, "Payment fees", "expense"
    SALARIES = 6000, "Salaries", "expense"
    BENEFITS = 6010, "Payroll taxes and benefits", "expense"
    RECRUITING = 6050, "Recruiting fees", "expense"
    ADVERTISING = 6200, "Advertising", "expense"
    EVENTS = 6210, "Events", "expense"
    TRAVEL = 6300, "Travel", "expense"
    SOFTWARE = 6400, "Software", "expense"
    RENT = 6500, "Rent", "expense"
    PROFESSIONAL = 6600, "Legal and accounting", "expense"
    BAD_DEBT = 6900, "Bad debts", "expense"

    def __init__(self, code: int, title: str, kind: str) -> None:
        self.code = code
        self.title = title
        self.kind = kind
