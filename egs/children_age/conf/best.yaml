# The lowest error without a pretrained model, beside the paper's system.
#
#   ./run.sh --config conf/best.yaml
variants:
  best:
    features:
      delta_order: 2
      mean_normalisation: energy
    ubm: {components: 128, covariance: diagonal}
    embedders:
      # With a few dozen children, the means hold more noise than age.
      supervector: null
      weights: {plugin: supervector, parts: [weights]}
      variances: {plugin: supervector, parts: [variances]}
      prosody: {parts: [intonation, tempo, rhythm, contrast]}
    regressor: {kernel: rbf, log_age: true, calibrate: true}
