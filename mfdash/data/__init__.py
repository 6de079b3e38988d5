"""Files in, `Dataset` out: the log, its reader and the samples."""
