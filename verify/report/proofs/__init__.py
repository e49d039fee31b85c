"""A certificate retold as a proof for a reader. Nothing here is trusted: the verdict rests on the certificate."""
