"""Every search for a witness."""
