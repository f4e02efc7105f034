\name{predict.gbt}
\alias{predict.gbt}
\title{Predict from boosted trees}
\description{Predicts for new rows, with the same bits on any device.}
\usage{
\method{predict}{gbt}(object, newdata,
  type = c("response", "link", "class", "prob", "leaf"), ...,
  device = c("auto", "cpu", "cuda"), threads = NULL)
}
\arguments{
  \item{object}{A model from \code{\link{gbt_train}}.}
  \item{newdata}{A matrix or a data frame. Columns are matched by name, and extra ones are ignored;
    if the training data had no names, the same number of columns is matched by position. Levels
    are matched by label, and one that training did not see counts as missing, with a warning.}
  \item{type}{What to predict; see Value.}
  \item{...}{Must be empty.}
  \item{device, threads}{As in \code{\link{gbt_train}}.}
}
\value{
The shape depends on the model and \code{type} alone: one row and zero rows keep every dimension.
  \item{\code{"response"}}{For a numeric outcome, a vector. For several targets, a matrix with a
    column for each. For classes, a matrix of probabilities with a column for each level.}
  \item{\code{"prob"}}{The same, for classes only.}
  \item{\code{"class"}}{A factor with the training levels.}
  \item{\code{"link"}}{The raw scores; one a row for two classes.}
  \item{\code{"leaf"}}{An integer matrix of rows by trees, holding the \code{node} numbers of
    \code{\link{as.data.frame.gbt}}.}
}
\examples{
fit <- gbt_train(Species ~ ., iris, trees = 50, seed = 1)
predict(fit, iris[c(1, 51, 101), ])
table(predict(fit, iris, type = "class"), iris$Species)
}
