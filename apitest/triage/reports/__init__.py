"""What a mode prints and plots after its run, from the log directory. Imports no framework."""
