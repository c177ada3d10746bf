"""Quality and speed beside peers. Each module writes its tables into docs/benchmarks/."""
