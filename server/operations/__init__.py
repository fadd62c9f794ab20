"""What an operator needs of a running node: its port, health, metrics, logs and worker processes."""
