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
    # Tuning on so few speakers adds more noise than it removes.
    regressor: {kernel: rbf, C: 10, gamma: 0.25, epsilon: 0.05, calibrate: true}
    train_on_degraded: true
