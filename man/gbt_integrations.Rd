\name{gbt_integrations}
\alias{gbt_integrations}
\alias{gbt_engine_fit}
\title{Use gbt from tidymodels and mlr3}
\description{
Loading gbt registers it with \pkg{parsnip} and \pkg{mlr3}, before or after they load.
\code{gbt_engine_fit()} is the function that parsnip calls.
}
\usage{
gbt_engine_fit(formula, data, weights = NULL, ..., most_mtry = NULL,
  forest = FALSE, event_level = NULL)
}
\arguments{
  \item{formula, data, weights}{The data, with any case weights.}
  \item{most_mtry}{\code{mtry}, which is lowered to the number of predictors with a warning.}
  \item{...}{Arguments of \code{\link{gbt_train}}, \code{\link{gbt_forest}} and
    \code{\link{gbt_control}}.}
  \item{forest}{Whether to grow a forest.}
  \item{event_level}{\code{"first"} or \code{"second"}: which of two classes is the \code{event} of
    \code{\link{gbt_train}}. Left out, it is the second, though \pkg{yardstick} takes the first.
    It changes nothing in a forest.}
}
\section{parsnip}{
The engine \code{"gbt"} serves \code{boost_tree()} and \code{rand_forest()}, for classification,
regression and quantile regression, with case weights and \code{multi_predict()} over \code{trees}.
Factors and missing values are passed as they are. Other settings go to \code{set_engine()}, where
\code{l1}, \code{l2}, \code{max_leaves} and \code{mtry_prop}, and a forest's \code{tree_depth} and
\code{sample_size}, can be tuned. \code{stop_iter} holds out a tenth of the rows unless
\code{validation} is given.

The engine uses one thread, so that parallel tuning does not overload the machine. For more, set
\code{options(gbt.threads =)}, or give \code{threads} to \code{set_engine()} for training alone.

A sparse matrix, sparse tibble or sparse recipe stays sparse if every predictor is numeric and any
formula is \code{y ~ .}. Otherwise it is filled in with zeros, which gives the same model.
}
\section{mlr3}{
The learners \code{"classif.gbt"} and \code{"regr.gbt"} take weights, offsets, groups and missing
values, in validation rows too, and give importance and quantiles. A model that was trained with an
offset needs it to predict. The task's positive class is the \code{event}.
With \code{validate} and \code{stop_iter}, \code{trees} is tuned internally.
They use one thread unless \code{threads} is set.
}
\section{tidy, glance and augment}{
\code{tidy()} gives \code{\link{gbt_importance}}, with its arguments. \code{glance()} gives one row
of sizes and scores. \code{augment(fit, newdata)} adds \code{.pred} columns, with \code{.pred_class}
for classes, and \code{.resid} where the formula's outcome is there.
}
\value{A model.}
\examples{
if (requireNamespace("generics", quietly = TRUE)) {
  generics::glance(gbt_train(mpg ~ ., mtcars, trees = 10))
}
}
