"""Read counts at CpGs: their files, their place on the sequence, and the unmethylated regions."""
