"""Threads, resource checks, progress, checkpoints and JIT compilation."""
