"""Goals with exp, log, real powers and trigonometric functions: monotonicity, Taylor's theorem and boxes."""
