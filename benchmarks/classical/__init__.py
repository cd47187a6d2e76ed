"""The classical biclusterers beside R's biclust."""

RUNS = ["against_r [--rscript {rscript}] [--data {data}]"]
