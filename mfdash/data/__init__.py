"""Files in, `Dataset` out: reading, ids, splits and samples."""
