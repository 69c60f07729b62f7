"""From a contract to pydantic models that accept exactly what its schemas accept."""
