"""What only programs of several calls need: fitting their inputs, and finding the call that is wrong."""
