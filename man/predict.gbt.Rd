\name{predict.gbt}
\alias{predict.gbt}
\title{Predict from boosted trees or a forest}
\description{Predicts for new rows, with the same bits on any device.}
\usage{
\method{predict}{gbt}(object, newdata,
  type = c("response", "link", "class", "prob", "leaf"), ...,
  trees = NULL, offset = NULL, strict_shape = FALSE,
  device = c("auto", "cpu", "cuda"), threads = NULL)
}
\arguments{
  \item{object}{A model from \code{\link{gbt_train}} or \code{\link{gbt_forest}}.}
  \item{newdata}{A dense or sparse matrix, a data frame, or a \code{\link{gbt_data}} with the
    training data as its \code{reference}. Columns are matched by name, and extra ones are ignored;
    if the training data had no names, the same number of columns is matched by position. Levels
    are matched by label, and one that training did not see counts as missing, with a warning.
    The entries that a sparse matrix leaves out are zeros, but are missing to a model from
    \code{\link{gbt_from_xgboost}}. Without \code{newdata}, a forest gives its out-of-bag predictions.}
  \item{type}{What to predict; see Value.}
  \item{...}{Must be empty.}
  \item{trees}{The number of rounds, or of a forest's trees, to use;
    by default \code{object$best_iter}.}
  \item{offset}{Needed if the model was trained with one, unless that came from columns which
    \code{newdata} has too. It is looked up in \code{newdata} first. It is added to the intercept,
    but replaces that of a model from \code{\link{gbt_from_xgboost}}.}
  \item{strict_shape}{For \code{type = "leaf"}: whether to give five dimensions.}
  \item{device, threads}{As in \code{\link{gbt_train}}.}
}
\value{
The shape depends on the model and \code{type} alone: one row and zero rows keep every dimension.
  \item{\code{"response"}}{For a numeric outcome, a vector; for several targets or labels, a matrix.
    For classes, a matrix of probabilities with a column for each level; for several factors, a list
    of those. For quantiles, rows by quantiles, and by targets if there are several; they never
    cross. For \code{"aft"} a time, and for \code{"cox"} a relative risk.}
  \item{\code{"prob"}}{The same, for classes, labels and factors only.}
  \item{\code{"class"}}{A factor with the training levels, a data frame of those, or a logical
    matrix of labels.}
  \item{\code{"link"}}{The raw scores, with any offset; one a row for two classes. Those of
    quantiles are not yet sorted. A forest's are its means or shares.}
  \item{\code{"leaf"}}{An integer matrix of rows by trees, holding the \code{node} numbers of
    \code{\link{as.data.frame.gbt}}. With \code{strict_shape}, an array of row by round by target by
    class or quantile by parallel tree. It is \code{NA} where a factor has fewer classes, and an axis
    that vector leaves span has extent 1.}
}
\examples{
fit <- gbt_train(Species ~ ., iris, trees = 50, seed = 1)
predict(fit, iris[c(1, 51, 101), ])
table(predict(fit, iris, type = "class"), iris$Species)
}
