"""Performance measures and their Monte Carlo standard errors, computed in bounded memory."""
