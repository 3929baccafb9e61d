"""Byte-by-byte writers of the files that tracemill reads, for cases that no recording holds."""
