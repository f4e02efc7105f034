template:
  bootstrap: 5

navbar:
  structure:
    left: [intro, reference, articles, manual, news]
    right: []
  components:
    manual:
      text: Manual
      menu:
        - {text: Installing, href: installing.html}
        - {text: Benchmarks, href: benchmarks.html}
        - {text: Model format, href: model-format.html}
        - {text: Architecture, href: architecture.html}
        - {text: Developing, href: developing.html}

articles:
  - title: Fitting
    navbar: ~
    contents: [gbt, auto, tuning, many-outputs, explaining, deploying]
  - title: Case studies
    navbar: Case studies
    contents: [forecast, tariff, prognosis]
  - title: Large data
    navbar: Large data
    contents: [gpu, large-data, cluster]
  - title: From other packages
    navbar: From other packages
    contents: [from-xgboost, from-ranger]

reference:
  - title: Fit
    contents: [gbt-package, gbt_train, gbt_forest, gbt_tune, gbt_cv, gbt_loss, gbt_control]
  - title: Predict
    contents: [predict.gbt, gbt_calibrate, gbt_export]
  - title: Explain
    contents: [gbt_importance, gbt_partial, gbt_shap, gbt_terms, plot.gbt, as.data.frame.gbt, gbt_generics]
  - title: Data and devices
    contents: [gbt_data_types, gbt_data, gbt_info, gbt_mpi]
  - title: Other packages
    contents: [gbt_integrations, gbt_from_xgboost]
