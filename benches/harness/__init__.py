"""What the benchmarks share: an MCP client, a running symnav, the corpus, and a report."""
