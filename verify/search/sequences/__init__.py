"""From a goal about integer powers, sums and terms of runs to one about real numbers."""
