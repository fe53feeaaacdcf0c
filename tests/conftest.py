from hypothesis import HealthCheck, settings

# Seeded and quick; a first example may include a compilation, so there is no deadline.
settings.register_profile(
    "coterie",
    derandomize=True,
    max_examples=50,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("coterie")
