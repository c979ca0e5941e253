"""What lies beyond the best network: the runners-up, margins and the posterior."""
