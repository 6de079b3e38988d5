"""Reading, fitting and judging on a Spark cluster. Only `session` can be imported without pyspark."""
