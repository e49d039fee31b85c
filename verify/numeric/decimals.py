"""Values in balls as decimals, with no more digits than are right."""

from flint import acb, arb

from symbolic.language.values import Infinity, Value

_LONGEST_EXPONENT = 20


def decimal(value: Value, digits: int) -> str:
    """In the syntax of the claim language."""
    if isinstance(value, Infinity):
        return "oo" if value is Infinity.PLUS else "-oo"
    if isinstance(value, tuple):
        if len(value) > 8 or (isinstance(value[0], tuple) and len(value[0]) > 8):
            return "a large matrix"
        parts = (part[0] if isinstance(part, tuple) and len(part) == 1 else part for part in value)
        return f"[{', '.join(decimal(part, min(digits, 8)) for part in parts)}]"
    if isinstance(value, acb) and value.imag != 0:
        return f"{decimal(value.real, digits)} {'-' if value.imag < 0 else '+'} {decimal(abs(value.imag), digits)}*I"
    value = value.real
    if not value.is_finite() or (value.contains(0) and not value.rad() < 1e-12):
        return "unknown"
    if value.contains(0):
        return "0"
    mantissa, _, power = (
        value.mid().str(max(1, min(digits, value.rel_accuracy_bits() * 3 // 10)), radius=False).partition("e")
    )
    mantissa = mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa
    if len(power) > _LONGEST_EXPONENT:
        return f"{'-' * (value < 0)}10^({decimal(abs(value).log() / arb(10).log(), digits)})"
    return f"{mantissa}e{power.lstrip('+')}" if power else str(mantissa)
