"""The reader of papers: from LaTeX sources to the surface tree that plain text gives. TeX is never run."""
