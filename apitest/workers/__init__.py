"""Worker processes, their devices and their memory. The parent imports no framework."""
