"""What each model is asked for, beyond the prompt."""

from typing import Any

# Thinking counts against max_tokens. The effort is named because its default differs between models.
_ADAPTIVE = {"max_tokens": 32_000, "thinking": {"type": "adaptive"}, "output_config": {"effort": "high"}}
_BUDGETED = {"max_tokens": 16_000, "thinking": {"type": "enabled", "budget_tokens": 8_000}}
# A model rejects a kind of thinking that it lacks, so an unknown one is left to its own defaults.
_PLAIN = {"max_tokens": 8_192}

_PROFILES: dict[tuple[str, ...], dict[str, Any]] = {
    ("claude-opus-5", "claude-sonnet-5", "claude-haiku-5", "claude-fable-5", "claude-mythos-5"): _ADAPTIVE,
    ("claude-opus-4-8", "claude-opus-4-7", "claude-opus-4-6", "claude-sonnet-4-6"): _ADAPTIVE,
    ("claude-opus-4-5", "claude-haiku-4-5"): _BUDGETED,
}


def profile(model: str) -> dict[str, Any]:
    """The request parameters for a model, found by how its name starts."""
    return next((chosen for prefixes, chosen in _PROFILES.items() if model.startswith(prefixes)), _PLAIN)
