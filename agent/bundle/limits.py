"""What a bundle may hold, and what verifying it may take. A later release may raise these, not lower them."""

MB = 2**20
GB = 2**30

MEMBERS = 10_000
RESULTS = 1_000
UNPACKED_BYTES = 8 * GB
# A zip may unpack to this many times its own size, beyond the allowance.
UNPACKED_RATIO = 300
UNPACKED_ALLOWANCE = 64 * MB
DIRECTORY_BYTES = 4 * MB
JSON_BYTES = 32 * MB

EVIDENCE_ROWS = 20_000_000
EVIDENCE_BYTES = 8 * GB  # of all the evidence, decoded

SECONDS = 900
MEMORY_BYTES = 6 * GB
SCRATCH_BYTES = 8 * GB  # of the recomputed results
