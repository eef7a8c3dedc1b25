"""Running Requests: dispatch, cache, jobs and batches."""
