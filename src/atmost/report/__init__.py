"""Terminal text, pages and plots. Nothing here computes a bound."""
