# What XGBoost, LightGBM, CatBoost, ranger, randomForest and gbm call our arguments and values.

# `theirs` lists names, whose case and separators do not matter. `ours` is missing where we have no
# such thing. `only` limits an entry to a function, or to a set of choices that includes it; the
# first entry that applies is used.
foreign <- function(theirs, ours = NULL, note = NULL, only = NULL) {
  list(theirs = strsplit(theirs, "[[:space:]]+")[[1]], ours = ours,
       note = gsub("[[:space:]]+", " ", note), only = only)
}

# Under `arguments` are the names of arguments; under any other name, that argument's values.
foreign_names <- list(
  arguments = list(
    # Where the answer depends on the function
    foreign("num_parallel_tree", "trees", only = "gbt_forest"),
    foreign("colsample_bytree feature_fraction sub_feature colsample_bylevel rsm", "mtry_prop",
            "A forest draws its columns for each node, never for a level or a tree.", "gbt_forest"),
    foreign("min_data_in_leaf min_data min_samples_leaf min_child_samples min_data_per_leaf
             min.bucket", NULL,
            "A forest has no least size of a leaf. `min_n` is not one: it is the rows that a node
             needs to be split.", "gbt_forest"),
    foreign("alpha", NULL, "gbt has no `\"maxstat\"` rule of splitting.", "gbt_forest"),
    foreign("data pool new_data x", "newdata",
            only = c("predict", "gbt_shap", "gbt_importance", "gbt_partial")),
    foreign("what quantreg", "quantiles", "Give `type = \"quantile\"` too.", "predict"),
    foreign("seed params verbose header", NULL, "A prediction needs no such setting.", "predict"),
    foreign("interactions", NULL, "`gbt_shap(interactions = TRUE)` gives them.", "predict"),
    foreign("importance", NULL, "Call `gbt_importance()` on the model.", "gbt_train"),
    foreign("nfold nfolds fold_count", "folds",
            "It sets how the number of rounds is found. For scores, use `gbt_cv()`.", "gbt_train"),
    foreign("type", "folds", "For a time series, give each fold as `list(train =, test =)`.",
            "gbt_cv"),

    # Data
    foreign("train train_data learn_pool pool", "x", "Give a matrix or a data frame as it is."),
    foreign("label label_column dependent.variable.name", "y",
            "Give the outcome, or the name of its column."),
    foreign("label_lower_bound label_upper_bound status.variable.name", "y",
            "Give censored times as a `survival::Surv()`."),
    foreign("weight weight_column sample_weight", "weights"),
    foreign("case.weights", "weights", "They weigh splits and leaves, not the draws of rows."),
    foreign("scale_pos_weight is_unbalance unbalance unbalanced_sets class_weight
             auto_class_weights classwt", "class_weights",
            "Give \"balanced\", or a weight for each class by name."),
    foreign("group_weight", "weights", "Give each row the weight of its group."),
    foreign("base_margin init_score baseline", "offset",
            "It is added to the intercept, and does not replace it."),
    foreign("group query", "groups", "It gives each row's group, not the sizes of the groups."),
    foreign("qid group_id query_id group_column query_column", "groups"),
    foreign("new_data", "newdata"),
    foreign("linear_tree linear_trees", "linear_leaves"),
    foreign("linear_lambda", "slope_smooth", "It is measured in rows."),
    foreign("categorical_feature categorical_features categorical_column cat_column cat_feature
             cat_features feature_types enable_categorical respect.unordered.factors", NULL,
            "Factors and character columns are always split as categories: convert the column."),
    foreign("colnames feature_name feature_names", NULL, "The data's own column names are used."),
    foreign("ignore_column ignore_feature ignored_features blacklist", NULL,
            "Leave the columns out of the data or the formula."),
    foreign("subset", NULL, "Take the rows out of the data first."),
    foreign("missing use_missing zero_as_missing nan_mode na.action", NULL,
            "NA and NaN are missing, and each split learns where they go. Recode any other value."),
    foreign("classification num_class num_classes classes_count", NULL,
            "An outcome that is a factor gives the classes."),
    foreign("probability", NULL, "A model of classes always predicts probabilities."),
    foreign("data_filename train_data_file test_data_file valid_data_file valid_filenames header
             has_header delimiter column_description parser_config_file precise_float_parser", NULL,
            "Read the file first, or give an Arrow dataset to `gbt_data()`."),
    foreign("save_binary is_save_binary is_save_binary_file", NULL,
            "`gbt_data()` bins the data once, for many fits."),
    foreign("params config config_file", NULL, "Give each setting as an argument of its own."),

    # Trees
    foreign("nrounds n_estimators iterations num_iterations num_iteration n_iter max_iter num_round
             num_rounds num_boost_round num_tree num_trees ntree ntrees n.trees tree", "trees"),
    foreign("eta learning_rate shrinkage_rate shrinkage", "learn_rate"),
    foreign("max_depth depth", "tree_depth", "`Inf`, not 0 or -1, is no limit."),
    foreign("num_leaves num_leaf max_leaf max_leaf_nodes maxnodes", "max_leaves",
            "The best leaf is split first, and `tree_depth` still applies."),
    foreign("grow_policy", NULL,
            "Trees grow by depth, or best leaf first if `gbt_train()` is given `max_leaves`. They
             are never symmetric."),
    foreign("min.node.size nodesize", "min_n",
            "A node of exactly `min_n` rows is still split, so add 1."),
    foreign("min_data_in_leaf min_data min_samples_leaf min_child_samples min_data_per_leaf
             min.bucket", "min_child_weight",
            "It sums a leaf's hessians, which count its rows only for the squared loss with no
             weights. `min_n` is not the same: like CatBoost's `min_data_in_leaf`, it is the rows
             that a node needs to be split."),
    foreign("min_sum_hessian_in_leaf min_hessian min_sum_hessian min_sum_hessian_per_leaf",
            "min_child_weight"),
    foreign("gamma min_split_loss min_gain_to_split min_split_gain", "loss_reduction",
            "Keep the value: gains are on the same scale, with no factor of a half."),
    foreign("lambda reg_lambda lambda_l2 l2_regularization l2_leaf_reg", "l2"),
    foreign("reg_alpha lambda_l1 l1_regularization", "l1"),
    foreign("alpha", "l1",
            "That is XGBoost's `alpha`. LightGBM's is `quantiles`, or the `slope` of
             `gbt_loss(\"huber\")`."),
    foreign("max_delta_step max_leaf_output max_tree_output", "max_step",
            "`Inf`, not 0, is no limit."),
    foreign("poisson_max_delta_step", "max_step",
            "It clips each leaf's weight, where LightGBM enlarges the hessian."),
    foreign("path_smooth", "leaf_smooth"),
    foreign("random_strength", "split_noise", "It multiplies the gains, so its scale differs."),
    foreign("base_score", "intercept", "It is on the scale of the link, not of the outcome."),
    foreign("boost_from_average", "intercept", "It is fitted unless it is given."),
    foreign("num_parallel_tree", "parallel_trees"),
    foreign("multi_strategy", "leaves", "`\"vector\"` grows one tree for all the outputs."),
    foreign("monotone_constraints monotone_constraint monotonic_cst mc", "monotone",
            "Name the columns, as in `c(area = 1, age = -1)`."),
    foreign("interaction_constraints", "interactions",
            "Name the columns, as in `list(c(\"a\", \"b\"), c(\"c\", \"d\"))`."),
    foreign("booster boosting boost boosting_type", NULL,
            "`gbt_train()` boosts plain trees, and `gbt_forest()` grows a random forest."),

    # Sampling
    foreign("subsample bagging_fraction bagging sub_row sample.fraction", "sample_size"),
    foreign("sampsize", "sample_size", "It is a share of the rows, not a count."),
    foreign("bagging_freq subsample_freq sampling_frequency", NULL,
            "With a `sample_size` below 1, rows are drawn anew for every tree."),
    foreign("sampling_method data_sample_strategy bootstrap_type", "sampling",
            "It is `\"uniform\"` or `\"gradient\"`, and `sample_size` is the share of rows."),
    foreign("top_rate other_rate", "sampling = \"gradient\"",
            "`sample_size` is the whole share of rows that is drawn."),
    foreign("colsample_bynode feature_fraction_bynode sub_feature_bynode", "mtry_prop"),
    foreign("colsample_bytree feature_fraction sub_feature", "mtry_prop",
            "Add `control = gbt_control(mtry_by = \"tree\")`, or each node draws its own columns."),
    foreign("colsample_bylevel rsm", "mtry_prop",
            "Add `control = gbt_control(mtry_by = \"level\")`, or each node draws its own
             columns."),
    foreign("random_seed random_state data_random_seed data_seed bagging_seed bagging_fraction_seed
             feature_fraction_seed objective_seed partition_random_seed", "seed"),

    # Bins and factors
    foreign("max_bin", "max_bins"),
    foreign("border_count", "max_bins", "There is one more bin than there are borders."),
    foreign("max_cat_to_onehot", "max_onehot",
            "A factor of exactly that many levels is included, so take 1 from XGBoost's value."),
    foreign("one_hot_max_size", "max_onehot"),
    foreign("max_cat_threshold", "max_cat_group"),

    # Losses
    foreign("objective obj objective_type application app loss_function", "loss",
            "Left out, it follows from the outcome."),
    foreign("tweedie_variance_power", "loss = gbt_loss(\"tweedie\", power =)"),
    foreign("huber_slope", "loss = gbt_loss(\"huber\", slope =)"),
    foreign("aft_loss_distribution", "loss = gbt_loss(\"aft\", distribution =)"),
    foreign("aft_loss_distribution_scale", "loss = gbt_loss(\"aft\", scale =)"),
    foreign("quantile_alpha", "quantiles"),
    foreign("quantreg", "quantiles", "Give the levels, as in `c(0.1, 0.9)`."),

    # Validation
    foreign("evals watchlist eval_set valids valid valid_data test test_data test_pool xtest ytest",
            "validation", "It is a share, row numbers, a data frame or `list(x =, y =)`."),
    foreign("eval_metric metrics metric_types eval custom_loss", "metric",
            "Of several, the first stops the fit."),
    foreign("custom_metric feval", "metric",
            "It may be a `function(y, prediction, weights)`, for which smaller is better."),
    foreign("early_stopping_rounds early_stopping_round early_stopping early_stop n_iter_no_change
             od_wait", "stop_iter"),
    foreign("od_type od_pval use_best_model", "stop_iter",
            "It counts rounds with no better score, and the best round is the one that predicts."),
    foreign("event_level positive", "event", "It is the name of the class."),
    foreign("maximize", NULL,
            "Built-in metrics know their direction. For one of your own, smaller is better."),
    foreign("first_metric_only", NULL, "The first metric is always the one that stops a fit."),
    foreign("nfold nfolds fold_count", "folds"),
    foreign("train_folds", "folds", "Give each fold as `list(train =, test =)`."),
    foreign("stratified shuffle", NULL,
            "Unless they are given, folds are drawn at random, within classes or by `groups`."),
    foreign("prediction showsd", NULL,
            "`gbt_cv()` always gives out-of-fold predictions and standard deviations."),
    foreign("oob.error", NULL, "A forest always has its `$oob_error`."),

    # Running
    foreign("xgb_model init_model input_model model_in model_input", "init"),
    foreign("save_period save_name snapshot_freq save_snapshot snapshot_file snapshot_interval",
            "checkpoint", "It is the path of one file, from which the same call resumes."),
    foreign("output_model model_out model_output", NULL, "Save the model with `saveRDS()`."),
    foreign("callbacks", "callback", "It is one `function(iter, history)`."),
    foreign("nthread nthreads num_thread num_threads n_jobs thread_count", "threads",
            "Left out, it is every core."),
    foreign("device_type task_type devices gpu_id gpu_device_id", "device",
            "It is `\"cpu\"`, `\"cuda\"` or, for the second GPU, `\"cuda:1\"`."),
    foreign("tree_method updater", NULL,
            "Splits are always found from histograms. `device = \"cuda\"` uses the GPU."),
    foreign("verbosity verbose_eval silent logging_level print_every_n eval_freq metric_freq
             output_freq metric_period monitor_training do.trace", "verbose",
            "It is TRUE or FALSE."),
    foreign("max_cached_hist_node", "max_cached_nodes"),
    foreign("histogram_pool_size hist_pool_size", "max_cached_nodes",
            "It counts histograms, not megabytes."),
    foreign("num_gpu num_machines num_machine machines workers nodes tree_learner tree_type
             tree_learner_type machine_list machine_list_file machine_list_filename mlist time_out
             local_listen_port local_port port", "cluster", "It comes from `gbt_mpi()`."),

    # Prediction
    foreign("prediction_type", "type"),
    foreign("outputmargin raw_score rawscore predict_raw_score predict_rawscore
             is_predict_raw_score", "type = \"link\""),
    foreign("predleaf leaf_index predict_leaf_index is_predict_leaf_index", "type = \"leaf\""),
    foreign("predcontrib approxcontrib contrib predict_contrib is_predict_contrib", NULL,
            "`gbt_shap()` gives each variable's contribution."),
    foreign("predinteraction", NULL, "`gbt_shap(interactions = TRUE)` gives the interactions."),
    foreign("iterationrange ntreelimit ntree_end num_iteration_predict", "trees",
            "It is a count of rounds, from the first."),
    foreign("ntree_start start_iteration start_iteration_predict", NULL,
            "A prediction always starts from the first round."),
    foreign("validate_features predict_disable_shape_check", NULL,
            "Columns are always checked, and matched by name if they have names."),

    foreign("deterministic seed_per_iteration force_row_wise force_col_wise gpu_use_dp use_rmm
             gpu_platform_id is_enable_sparse enable_sparse is_sparse sparse enable_bundle bundle
             is_enable_bundle feature_pre_filter two_round two_round_loading use_two_round_loading
             free_raw_data reset_data serializable record eval_train_metric train_metric
             training_metric is_training_metric is_provide_training_metric
             disable_default_eval_metric avoid_transpose reshape training write.forest keep.forest
             save.memory node.stats norm.votes train_dir allow_writing_files allow_const_label
             data_split_mode pre_partition is_pre_partition task name output_result name_pred
             pred_name predict_name predict_result prediction_name prediction_result
             saved_feature_importance_type dev_score_calc_obj_block_size dev_efb_max_buckets", NULL,
            "gbt has no need of it: leave it out."),
    foreign("sample_type normalize_type rate_drop drop_rate one_drop skip_drop max_drop drop_seed
             uniform_drop xgboost_dart_mode feature_selector top_k refresh_leaf process_type
             refit_decay_rate extra_trees extra_tree
             extra_seed feature_weights feature_contri feature_contrib feature_penalty fc fp
             cegb_tradeoff cegb_penalty_split cegb_penalty_feature_lazy cegb_penalty_feature_coupled
             forcedsplits_filename forced_splits forced_splits_file forced_splits_filename fs
             forcedbins_filename max_bin_by_feature min_data_in_bin bin_construct_sample_cnt
             subsample_for_bin min_data_per_group cat_l2 monotone_constraints_method mc_method
             monotone_constraining_method monotone_penalty mc_penalty ms_penalty
             monotone_splits_penalty pos_bagging_fraction pos_bagging pos_sub_row pos_subsample
             neg_bagging_fraction neg_bagging neg_sub_row neg_subsample bagging_by_query
             early_stopping_min_delta use_quantized_grad num_grad_quant_bins stochastic_rounding
             quant_train_renew_leaf sigmoid reg_sqrt fair_c label_gain ndcg_exp_gain eval_at ndcg_at
             ndcg_eval_at map_at map_eval_at multi_error_top_k auc_mu_weights lambdarank_norm
             lambdarank_pair_method lambdarank_num_pair_per_sample lambdarank_normalization
             lambdarank_score_normalization lambdarank_unbiased lambdarank_bias_norm
             lambdarank_truncation_level lambdarank_position_bias_regularization pred_early_stop
             pred_early_stop_freq pred_early_stop_margin bagging_temperature sampling_unit border
             leaf_estimation_iterations leaf_estimation_method leaf_estimation_backtracking
             score_function model_size_reg model_shrink_rate has_time fold_permutation_block
             fold_len_multiplier approx_on_full_history feature_border_type simple_ctr
             combinations_ctr ctr_target_border_count counter_calc_method max_ctr_complexity
             ctr_leaf_count_limit store_all_simple_ctr sparse_features_conflict_fraction pairs
             pairs_weight subgroup_id graph text_features splitrule num.random.splits minprop
             poisson.tau split.select.weights always.split.variables scale.permutation.importance
             local.importance regularization.factor regularization.usedepth keep.inbag inbag holdout
             time.interest predict.all se.method cutoff strata localImp nPerm proximity oob.prox
             corr.bias convert_model convert_model_file convert_model_language", NULL,
            "gbt has no equivalent.")
  ),

  loss = list(
    foreign("reg:squarederror reg:linear regression regression_l2 l2 l2_root mse rmse
             mean_squared_error root_mean_squared_error gaussian", "squared"),
    foreign("MultiRMSE MultiRMSEWithMissingValues", "squared", "Give a matrix as the outcome."),
    foreign("reg:absoluteerror regression_l1 l1 mae mean_absolute_error", "absolute"),
    foreign("reg:pseudohubererror Huber:", "huber",
            "`gbt_loss(\"huber\", slope =)` sets its width."),
    foreign("reg:quantileerror Quantile MultiQuantile", "quantile",
            "Give the levels as `quantiles`."),
    foreign("reg:expectileerror Expectile:", "expectile",
            "`gbt_loss(\"expectile\", level =)` sets its level."),
    foreign("binary:logistic reg:logistic binary Logloss CrossEntropy xentropy bernoulli binomial",
            "logistic"),
    foreign("binary:logitraw", "logistic", "`predict(type = \"link\")` gives the raw scores."),
    foreign("MultiLogloss MultiCrossEntropy", "logistic", "Give a logical matrix as the outcome."),
    foreign("multi:softprob multiclass softmax", "multinomial", "Give a factor as the outcome."),
    foreign("multi:softmax", "multinomial",
            "Give a factor as the outcome. `predict(type = \"class\")` gives the classes."),
    foreign("multiclassova multiclass_ova ova ovr MultiClassOneVsAll", "logistic",
            "Give a logical matrix as the outcome, with a column for each class."),
    foreign("count:poisson", "poisson"),
    foreign("reg:gamma", "gamma"),
    foreign("reg:tweedie Tweedie:", "tweedie", "`gbt_loss(\"tweedie\", power =)` sets its power."),
    foreign("RMSEWithUncertainty", "distribution"),
    foreign("survival:cox coxph", "cox", "Give a `survival::Surv()`, not signed times."),
    foreign("survival:aft SurvivalAft", "aft", "Give a `survival::Surv()` as the outcome."),
    foreign("rank:ndcg lambdarank LambdaMart", "rank", "It needs `groups`."),
    foreign("rank:pairwise rank:map rank_xendcg xendcg xe_ndcg xe_ndcg_mart xendcg_mart YetiRank
             YetiRankPairwise PairLogit PairLogitPairwise QueryRMSE QuerySoftMax QueryCrossEntropy",
            "rank", "It is not the same loss: gbt ranks only by LambdaMART, for NDCG."),
    foreign("reg:squaredlogerror", "squared", "Give `log1p(y)` as the outcome."),
    foreign("binary:hinge fair mape mean_absolute_percentage_error cross_entropy_lambda xentlambda
             LogLinQuantile Lq LogCosh Focal", NULL,
            "gbt has no such loss. Write your own with `gbt_loss(gradient =)`.")
  ),

  metric = list(
    foreign("BrierScore", "brier"),
    foreign("l2 mse mean_squared_error regression regression_l2", "rmse",
            "It is the root of the mean squared error."),
    foreign("l2_root root_mean_squared_error MultiRMSE", "rmse"),
    foreign("l1 mean_absolute_error regression_l1", "mae"),
    foreign("logloss mlogloss binary_logloss binary multi_logloss multiclass softmax CrossEntropy
             xentropy MultiLogloss", "log_loss"),
    foreign("merror binary_error multi_error ZeroOneLoss", "error"),
    foreign("Accuracy", "error", "It is 1 less the accuracy."),
    foreign("error@", "error", "It has no threshold to set: the likeliest class is predicted."),
    foreign("roc_auc AUC:", "auc"),
    foreign("aucpr PRAUC average_precision", "pr_auc",
            "`event` names the class that it scores."),
    foreign("lambdarank rank_xendcg xendcg", "ndcg"),
    foreign("ndcg@ ndcg- NDCG:", "ndcg",
            "It is over whole groups, and a group with nothing relevant scores 1."),
    foreign("poisson-nloglik gamma-nloglik gamma-deviance tweedie-nloglik cox-nloglik aft-nloglik
             mphe poisson gamma tweedie huber quantile expectile", "loss",
            "It is the mean of the loss that the model is trained with, whose constants and scale
             may differ."),
    foreign("rmsle msle mape smape mean_absolute_percentage_error MedianAbsoluteError R2 fair map
             map- mean_average_precision pre auc_mu kullback_leibler kldiv cross_entropy_lambda
             xentlambda interval-regression-accuracy Precision Recall F F1 TotalF1 MCC Kappa WKappa
             BalancedAccuracy BalancedErrorRate HingeLoss HammingLoss NumErrors Lq
             LogLinQuantile LogLikelihoodOfPrediction MultiClassOneVsAll CtrFactor PairLogit
             PairLogitPairwise PairAccuracy QueryRMSE QuerySoftMax QueryCrossEntropy PFound
             AverageGain PrecisionAt RecallAt MRR ERR", NULL,
            "gbt has no such metric. Give a `function(y, prediction, weights)`, for which smaller is
             better.")
  ),

  device = list(
    foreign("gpu gpu_hist cuda_exp", "cuda", "`\"cuda:1\"` is the second GPU."),
    foreign("sycl opencl", NULL, "gbt uses a GPU only through CUDA.")
  ),

  type = list(
    foreign("raw margin RawFormulaVal", "link", only = "link"),
    foreign("Probability", "prob", only = "link"),
    foreign("vote", "prob", "A forest averages its leaves' shares, and takes no vote.", "link"),
    foreign("Exponent numeric", "response", only = "link"),
    foreign("terminalNodes", "leaf", only = "link"),
    foreign("quantiles", "quantile", only = "link"),
    foreign("contrib", NULL, "`gbt_shap()` gives each variable's contribution.", "link"),
    foreign("interaction", NULL, "`gbt_shap(interactions = TRUE)` gives the interactions.", "link"),
    foreign("se LogProbability", NULL, "gbt has no equivalent.", "link"),
    foreign("impurity total_gain", "gain", only = "gain"),
    foreign("ShapValues", "shap", only = "gain"),
    foreign("split weight frequency cover", NULL,
            "`as.data.frame()` lists a model's splits, with their variables and covers.", "gain")
  ),

  importance = list(
    foreign("permutation", NULL, "`importance = TRUE` is the importance by permutation."),
    foreign("impurity impurity_corrected none", NULL,
            "Leave it out: `gbt_importance()` always has the plain importance by gain.")
  ),

  sampling = list(
    foreign("gradient_based goss MVS", "gradient"),
    foreign("bagging Bernoulli", "uniform")
  ),

  leaves = list(foreign("multi_output_tree", "vector"), foreign("one_output_per_tree", "scalar"))
)
