"""Where work is kept: workspaces on disk, their jobs, and the host that serves them."""
