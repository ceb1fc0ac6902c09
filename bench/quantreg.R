# Arguments: a file of float64 numbers (X by columns, then y), and the numbers of rows and columns.
# For each method named on standard input, print the seconds of one median regression, then its
# intercept and coefficients.
suppressMessages(library(quantreg))
arguments <- commandArgs(trailingOnly = TRUE)
rows <- as.integer(arguments[2])
columns <- as.integer(arguments[3])
values <- readBin(arguments[1], "double", rows * (columns + 1))
X <- cbind(1, matrix(values[seq_len(rows * columns)], rows))
y <- tail(values, rows)

input <- file("stdin", "r")
while (length(method <- readLines(input, 1)) > 0) {
  set.seed(1)  # pfn and pfnb draw subsamples, and on some of them pfnb crashes
  started <- Sys.time()
  fit <- suppressWarnings(rq.fit(X, y, tau = 0.5, method = method))
  seconds <- as.numeric(Sys.time() - started, units = "secs")
  cat(sprintf("%.17g", c(seconds, fit$coefficients)), "\n")
  flush(stdout())
}
