"""Skip-gram and CBOW on several machines, with Ray."""
