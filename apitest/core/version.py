"""The release of apitest."""

VERSION = "0.1.0"
