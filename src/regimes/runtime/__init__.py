"""What every layer needs: errors, array types, threads, compiled kernels, progress and safe writing."""
