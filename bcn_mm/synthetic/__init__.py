"""Generated data sets, written as real video files in the native layouts."""
