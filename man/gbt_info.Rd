\name{gbt_info}
\alias{gbt_info}
\alias{print.gbt_info}
\title{What gbt can use on this machine}
\description{
Reports the GPUs, or why there is none, and the CPU's threads and instructions. It takes no memory
on any GPU, so it cannot tell whether another process has filled or reserved one.
}
\usage{
gbt_info()
}
\section{Options}{
\describe{
  \item{\code{gbt.threads}}{The default number of threads.}
  \item{\code{gbt.instruction_set}}{The widest instructions to use: \code{"portable"},
    \code{"avx2"} or \code{"avx512"}.}
}
Neither changes any result.
}
\value{
A list of class \code{gbt_info}:
  \item{cuda}{Whether a GPU is usable.}
  \item{cuda_build}{Whether the package was built with CUDA.}
  \item{devices}{A data frame of GPUs: \code{device}, \code{name}, \code{memory} in bytes, and
    \code{usable}.}
  \item{reason}{Why no GPU is usable, or \code{NA}.}
  \item{threads}{The default number of threads.}
  \item{instruction_set}{The instructions that the CPU path uses.}
  \item{mpi}{Whether the package was built with MPI, for \code{\link{gbt_mpi}}.}
}
\examples{
gbt_info()
}
