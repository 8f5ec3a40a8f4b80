"""What the jobs do, given plain values. A module's imports are its jobs' code, so each keeps to one kind of job."""
