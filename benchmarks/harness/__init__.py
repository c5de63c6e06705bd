"""The comparison that scripts/compare runs. benchmarks/README.md describes it."""
