# Times one call of R's biclust for classical.py.
# Arguments: a file of column-major doubles, its rows, its columns, the method, then settings as name=number.
# Prints the processor seconds of its start and of the fastest call, then a line "rows columns" for each bicluster.
suppressMessages(library(biclust))
given <- commandArgs(trailingOnly = TRUE)
shape <- as.integer(given[2:3])
x <- matrix(readBin(given[1], "double", prod(shape)), shape[1], shape[2])
pairs <- strsplit(given[-(1:4)], "=")
settings <- setNames(lapply(pairs, function(pair) as.numeric(pair[2])), sapply(pairs, `[`, 1))
run <- function() {
  set.seed(0)
  seconds <- system.time(capture.output(found <<- do.call(biclust, c(list(quote(x), get(given[4])()), settings))))
  seconds[["user.self"]] + seconds[["sys.self"]]
}
# Tell classical.py what the start cost, so that it can take that off the time of a run that it stops.
cat(sum(proc.time()[1:2]), "\n")
flush(stdout())
seconds <- run()
if (seconds < 0.5) seconds <- min(seconds, run(), run())
cat(seconds, "\n")
for (i in seq_len(found@Number)) {
  cat(sum(found@RowxNumber[, i]), sum(matrix(found@NumberxCol, ncol = shape[2])[i, ]), "\n")
}
