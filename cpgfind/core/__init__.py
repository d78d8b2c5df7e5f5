"""What every layer uses: arrays, intervals, threads and the checking of options."""
