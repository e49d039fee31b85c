"""A proof under construction, its budget of time, and the loop that runs the schedule on it."""
